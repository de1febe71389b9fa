from dataclasses import replace

import numpy as np
import pytest

from train.features.claims import states_damage, thickest_praise
from train.rows.homes import Homes

CASES = {
    "Fire damaged, uninhabitable": True,
    "Sold as is. The kitchen was destroyed by a recent fire.": True,
    "No showings. Extensive water damage upstairs.": True,
    "Casa en ruinas, para derribar": True,
    "Das Haus ist nach einem Brandschaden unbewohnbar.": True,
    "Woning met funderingsproblemen": True,
    "No history of flood damage.": False,
    "Never had any water damage": False,
    "Sin daños estructurales": False,
    "Fire pit, water softener and a storm door. Needs updating.": False,
    "Tear down the wall to open the kitchen": False,
    "": False,
}


@pytest.mark.parametrize(("text", "damaged"), CASES.items())
def test_a_plain_statement_of_damage_is_found_unless_it_is_denied(text, damaged):
    homes = replace(Homes.blank(2), texts={"remarks": np.array([text, "Sunny flat"], dtype=object)})
    assert states_damage(homes).tolist() == [damaged, False]


def test_praise_is_counted_where_it_is_thickest():
    spread = " and so on".join(["A stunning house", *[" with one more room"] * 5, " and a luxurious bath"])
    texts = ["Stunning luxury dream home", "Traumhafte, exklusive Villa", spread, "Two beds, lux", "Three beds", ""]
    assert thickest_praise(np.array(texts, dtype=object)).tolist() == [3, 2, 1, 1, 0, 0]
