"""Which tables a store takes, and which of them are sales."""

from pathlib import Path

import pandas as pd
import pytest

from extract.command import main
from extract.job import extract
from extract.serve.publish_once import publish_uploads
from extract.writing.parts import Parts
from extract.writing.publish import publish
from extract.writing.run_changes import Update
from scripts.town import town_listings
from shared.errors import InputError
from shared.store.reader import Sources, open_store

STORE = Path("embeddings.h5")


@pytest.fixture
def tables():
    """With no text, so that no model has to run."""
    for at, name in enumerate(["a.csv", "b.csv", "c.csv"]):
        town_listings(20, at, 1 + 20 * at)[0].drop(columns="title").to_csv(name, index=False)


def standing():
    """The tables of sales, and those to be valued."""
    with open_store(STORE) as store:
        return sorted(set(store.sources.tables) - set(store.sources.to_value)), store.sources.to_value


def test_a_later_table_is_to_be_valued_until_it_is_named_as_sales(tables, capsys):
    main(["--listings", "a.csv", "b.csv"])
    assert standing() == (["a.csv", "b.csv"], [])
    main(["--listings", "c.csv"])
    main(["--listings", "a.csv", "c.csv"])
    main([])
    publish_uploads(STORE)
    assert standing() == (["a.csv", "b.csv"], ["c.csv"])
    (line,) = [line for line in capsys.readouterr().out.splitlines() if "to be valued" in line]
    assert line.endswith("python -m extract --sales c.csv")
    main(["--sales", "c.csv"])
    main(["--listings", "c.csv"])
    assert standing() == (["a.csv", "b.csv", "c.csv"], [])


def test_a_table_of_sales_that_is_overwritten_with_other_listings_is_a_new_table(tables):
    extract(listings="a.csv")
    pd.concat(map(pd.read_csv, ["a.csv", "b.csv"])).to_csv("a.csv", index=False)
    assert (extract().newly_to_value, standing()) == ([], (["a.csv"], []))
    Path("c.csv").rename("a.csv")
    assert (extract(listings="a.csv").newly_to_value, standing()) == ([Path("a.csv")], ([], ["a.csv"]))


def test_beside_named_sales_even_a_first_table_is_to_be_valued(tables):
    assert extract(listings="a.csv", sales=Path("b.csv")).newly_to_value == [Path("a.csv")]
    assert extract(sales="c.csv").newly_to_value == []
    assert standing() == (["b.csv", "c.csv"], ["a.csv"])


def test_prune_forgets_a_tables_standing_with_it_and_promotes_none(tables):
    extract(listings="a.csv")
    extract(listings=["b.csv", "c.csv"])
    Path("a.csv").unlink()
    Path("b.csv").unlink()
    extract(prune=True)
    assert standing() == ([], ["c.csv"])


@pytest.mark.parametrize(
    ("before", "meanwhile", "slow", "expected"),
    [
        ([], {"listings": "a.csv"}, ["b.csv"], (["a.csv"], ["b.csv"])),
        (["a.csv", "b.csv"], {"sales": "b.csv"}, ["a.csv", "b.csv"], (["a.csv", "b.csv"], [])),
        (["a.csv"], {"listings": "b.csv"}, ["a.csv"], (["a.csv"], ["b.csv"])),
    ],
)
def test_a_slow_run_keeps_what_another_settled_meanwhile(tables, before, meanwhile, slow, expected):
    for table in before:
        extract(listings=table)
    with open_store(STORE, may_be_new=True) as opened, Parts(STORE) as parts:
        extract(**meanwhile)
        publish(opened, Update(sources=Sources(slow)), parts)
    assert standing() == expected


OUTPUTS = {
    "values.csv": "id,price,low,high,photos_used,as_of,fsd,grade,flags",
    "near.tsv": "id,rank,comp_id,price,date,distance_km,price_as_of",
    "why.csv": "id,typical home,area_m2,location",
    "errors.parquet": "id,actual,predicted,fold",
    "dropped.csv": "id,file,line,reason",
}


@pytest.mark.parametrize("name", OUTPUTS)
def test_an_output_is_never_taken_for_listings_whatever_its_name(name):
    output = pd.DataFrame(1, index=range(3), columns=OUTPUTS[name].split(","))
    if name.endswith("parquet"):
        output.to_parquet(name)
    else:
        output.to_csv(name, index=False)
    with pytest.raises(InputError, match="no listings table was found"):
        extract()
    with pytest.raises(InputError, match=f"{name} is Homeworth's own"):
        extract(sales=name)
    town_listings(20)[0].drop(columns="title").to_csv("a.csv", index=False)
    extract()
    said = []
    extract(say=said.append)
    assert standing() == (["a.csv"], [])
    assert name not in str(said)


def test_a_store_that_has_a_table_looks_for_no_other(tables, capsys):
    Path("data").mkdir()
    Path("a.csv").rename("data/a.csv")
    Path("c.csv").unlink()
    extract(listings="data/a.csv")
    assert main([]) == 0
    assert standing() == (["data/a.csv"], [])
    assert "Not read: b.csv" in capsys.readouterr().out
