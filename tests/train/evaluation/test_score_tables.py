import numpy as np
import pandas as pd
import pytest

from train.evaluation.score_tables import score_table


@pytest.mark.parametrize(("relative", "unit"), [(True, 0.01), (False, 1)])
def test_sales_with_no_value_are_counted_and_in_no_score(relative, unit):
    values = pd.DataFrame({"actual": 100.0, "value": [105, 120, 70, np.nan, np.nan], "naive": [50, 50, 50, 1, 1]})
    values = values.assign(low=values.value - 25, high=values.value + 25)
    scores = score_table(values, np.array([*"aaaab"]), relative=relative)
    found = scores.loc["a", ["sales", "no_value", "coverage", "median_error", "bias", "naive_bias"]]
    assert found.tolist() == pytest.approx([4, 1, 2 / 3, 20 * unit, 5 * unit, -50 * unit])
    assert scores.loc["b"].dropna().to_dict() == {"sales": 1, "no_value": 1, "hit_rate": 0}
