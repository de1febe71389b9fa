import shutil
from pathlib import Path

import pytest

from extract.job import extract
from scripts.town import draw_house, town_listings
from shared.errors import InputError
from shared.store.reader import read_vectors

pytestmark = pytest.mark.usefixtures("toy_defaults")
OLD = town_listings(12)[0].drop(columns="title")
NEW = town_listings(8, seed=1)[0].drop(columns="title")


def run(folder=None, **options):
    return extract(folder, encoders="resnet50", runtime="torch", **options)


def shoot(folder, name, ids, seed):
    Path(folder).mkdir(exist_ok=True)
    for id_ in ids:
        draw_house(0.5, seed + id_).save(Path(folder, name.format(id_)))


def photos_of_1(store="embeddings.h5"):
    return read_vectors(store, "resnet50").loc["1"].index.tolist()


def refused(message, folder=None, **options):
    before = Path("embeddings.h5").read_bytes()
    with pytest.raises(InputError, match=f"{message}.*--store"):
        run(folder, **options)
    assert Path("embeddings.h5").read_bytes() == before


@pytest.fixture
def town():
    OLD.to_csv("listings.csv", index=False)
    shoot("images", "{}_front.jpg", OLD.id, 0)
    run("images")


def test_a_table_that_restarts_its_ids_stops_the_run_and_both_ways_out_work(town):
    NEW.to_csv("new.csv", index=False)
    shoot("batch", "{}.jpg", NEW.id, 100)
    refused("new.csv has ids .* that listings.csv has for other homes", "batch", listings="new.csv")
    refused("new.csv has ids", listings="new.csv")
    run("batch", listings="new.csv", store="new.h5")
    assert photos_of_1("new.h5") == ["batch/1.jpg"]
    NEW.assign(id=NEW.id + 100).to_csv("new.csv", index=False)
    shoot("renumbered", "{}_front.jpg", NEW.id + 100, 0)
    run("renumbered", listings="new.csv")
    assert photos_of_1() == ["images/1_front.jpg"]


def test_without_photos_reused_ids_do_no_harm_here():
    OLD.to_csv("listings.csv", index=False)
    NEW.to_csv("new.csv", index=False)
    assert run(listings=["listings.csv", "new.csv"]).photos is None


@pytest.mark.parametrize("table", ["listings.csv", "another.csv"])
def test_a_table_replaced_by_other_homes_does_not_inherit_the_photos(town, table):
    Path("listings.csv").unlink()
    NEW.to_csv(table, index=False)
    shoot("batch", "{}.jpg", NEW.id, 100)
    refused("now of other homes", "batch", listings=table)
    shutil.rmtree("images")
    Path("batch").rename("images")
    refused("now of other homes", "images", listings=table)
    run("images", listings=table, prune=True)
    run()
    assert photos_of_1() == ["images/1.jpg"]


def test_table_and_photos_may_be_overwritten_together(town):
    NEW.to_csv("listings.csv", index=False)
    shoot("images", "{}_front.jpg", NEW.id, 100)
    assert run().photos.done == len(NEW)


def test_the_same_homes_may_be_corrected_and_sold_again(town):
    OLD.assign(price=OLD.price[::-1].to_numpy(), area_m2=OLD.area_m2 + 5).to_csv("listings.csv", index=False)
    OLD[:5].assign(price=1).to_csv("resold.csv", index=False)
    assert run(sales="resold.csv").listings_without_photo == []


def test_a_folder_with_other_photos_under_the_same_names_needs_its_table(town):
    shoot("batch", "{}_front.jpg", NEW.id, 100)
    refused("batch has other photos than images", "batch")
    run("batch", listings="listings.csv")
    assert len(photos_of_1()) == 2


@pytest.mark.parametrize(
    ("folder", "name", "seed"),
    [("interior", "{}_front.jpg", 100), ("more", "{}_back.jpg", 100), ("copy", "{}_front.jpg", 0)],
)
def test_a_second_folder_of_the_same_homes_joins_them(town, folder, name, seed):
    shoot(folder, name, OLD.id, seed)
    run(folder)
    run()
    assert len(photos_of_1()) == 2
