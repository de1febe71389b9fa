import pickle

import pytest

from shared.errors import InputError, Option
from shared.machine.ray_cluster import failure
from shared.tables.roles import given_roles


@pytest.mark.parametrize("carried", [lambda error: error, lambda error: pickle.loads(pickle.dumps(error)), failure])
def test_an_error_keeps_its_column_problem_and_remedy_apart(carried):
    with pytest.raises(InputError) as raised:
        given_roles({"price": "target"}, ["SalePrice"], "sales.csv")
    error = carried(raised.value)
    assert error.column == "price"
    assert error.problem == 'sales.csv has no column "price". Closest: "SalePrice".'
    assert error.remedy(lambda option: f'the field "{option.name}"') == 'Choose one with the field "target".'
    assert str(error) == 'sales.csv has no column "price". Closest: "SalePrice". Choose one with --target.'


@pytest.mark.parametrize(
    ("remedy", "message"),
    [
        ((), "It is odd."),
        (("Pass ", Option("date_order", "day-first"), "."), "It is odd. Pass --date-order day-first."),
    ],
)
def test_a_command_words_an_option_as_a_flag(remedy, message):
    assert str(InputError("It is odd.", *remedy)) == message
