import pickle
import re
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from scripts.town import town_listings
from shared.errors import InputError
from shared.store.reader import open_store, read_vectors
from shared.store.texts import format_1_text
from shared.store.upload_queue import UploadQueue
from tests.stores import store_for_town, write_store
from tests.train.conftest import QUICK, fit, rmsle, value
from tests.train.features.rows import learn
from train.cleaning.dataset import prepare
from train.config.layers import ConfigLayers
from train.data.sales import read_sales
from train.data.store_join import Join
from train.features.photo_pooling import PhotoPooling
from train.job import train
from train.rows.blocks import TEXTS, BlockKey
from train.rows.homes import Homes

LISTINGS, HIDDEN = town_listings(200)
NEW, NEW_HIDDEN = town_listings(5, first_id=500)


def test_photos_and_text_lower_the_error_and_noise_does_not_raise_it():
    alone = fit(LISTINGS.drop(columns="title"))
    store_for_town(LISTINGS, HIDDEN, signal=0)
    noise = fit(LISTINGS.assign(title=""))
    assert rmsle(noise) < 1.02 * rmsle(fit(LISTINGS.assign(title=""), use_store=False))
    assert noise.model.encoders == {}
    Path("embeddings.h5").unlink()
    store_for_town(LISTINGS, HIDDEN)
    assert rmsle(fit(LISTINGS)) < 0.75 * rmsle(alone)


def test_the_stores_tables_are_read_afresh_from_any_folder(monkeypatch):
    store_for_town(LISTINGS, HIDDEN)
    LISTINGS.assign(price=LISTINGS.price + 1).to_csv("listings.csv", index=False)
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert train(store="../embeddings.h5", config=QUICK).oof.actual.tolist() == (LISTINGS.price + 1).tolist()
    assert value(LISTINGS).photos_used.sum() == 200


def test_a_listing_is_never_valued_or_learned_from_while_its_upload_waits(monkeypatch):
    store_for_town(LISTINGS, HIDDEN)
    fit(LISTINGS)
    queue = UploadQueue(Path("embeddings.h5"))
    queue.add("1")
    with monkeypatch.context() as impatient:
        impatient.setattr("train.data.pending_uploads.PATIENCE_SECONDS", 0)
        assert len(value(LISTINGS[1:3])) == 2
        for work in (value, fit):
            with pytest.raises(InputError, match=r"(?s)1 listing \(1\).*publish_once embeddings.h5"):
                work(LISTINGS)
    threading.Timer(0.5, lambda: (queue.add("2"), queue.forget(1))).start()  # a later change is not waited for
    assert len(value(LISTINGS[:1])) == 1
    assert queue.listings() == {2: "2"}


def test_unseen_listings_and_changed_text_are_refused_with_the_command_to_run():
    store_for_town(LISTINGS, HIDDEN)
    fit(LISTINGS)
    with pytest.raises(InputError, match=r"5 listings \(500.*\n  python -m extract images --listings new.csv$"):
        value(NEW)
    with pytest.raises(InputError, match="1 listing "):
        value(LISTINGS[:2].assign(title=["Rewritten since", LISTINGS.title[1]]))
    with pytest.raises(InputError, match="python -m extract"):
        fit(pd.concat([LISTINGS, NEW]))
    store_for_town(NEW[:4], NEW_HIDDEN[:4])
    write_store(seen=[504])
    valued = value(NEW.assign(title=[*NEW.title[:4], ""]))
    assert valued.photos_used.tolist() == [1, 1, 1, 1, 0]
    assert np.abs(np.log(valued.price / NEW.price)).max() < 0.4


def test_only_the_encoders_in_use_must_have_the_models_fingerprints():
    store_for_town(LISTINGS, HIDDEN)
    fit(LISTINGS)
    store_for_town(LISTINGS, HIDDEN, weights="other", path="other.h5")
    with pytest.raises(InputError, match="another fingerprint"):
        value(LISTINGS, store="other.h5")
    before = value(LISTINGS)
    store_for_town(LISTINGS[:9], HIDDEN[:9], encoder="extra", weights="other")
    assert value(LISTINGS).equals(before)
    assert list(fit(LISTINGS).model.encoders) == ["photos/clip", "texts/clip"]


def pooled(sales):
    with open_store(Path("embeddings.h5")) as store:
        data = prepare(read_sales([sales.drop(columns="title")], None, store), ConfigLayers.read(None, {}).for_rows(0))
        return learn(PhotoPooling([]), data.subjects.homes).vectors


def test_photos_are_pooled_as_unit_vectors_and_go_to_the_latest_sale():
    write_store(photos=[(1, "a", [3, 0]), (1, "b", [0, 8]), (2, "c", [0, 2])], seen=LISTINGS.id)
    sales = pd.concat([LISTINGS[:1].assign(date="2024-05-05", price=1e5), LISTINGS.assign(date="2020-01-01")])
    np.testing.assert_equal(pooled(sales)["photos/clip"][:4], [[0.5, 0.5], [np.nan] * 2, [0, 1], [np.nan] * 2])


def test_prompts_sort_photos_into_rooms_and_score_their_look():
    axes = np.eye(15)  # five rooms, then each look's two ends
    renovated_kitchen, run_down_bathroom = 0.8 * axes[1] + 0.6 * axes[5], 0.8 * axes[2] + 0.6 * axes[6]
    write_store(photos=[(1, "a", renovated_kitchen), (2, "b", run_down_bathroom)], prompts=axes, seen=LISTINGS.id)
    vectors = pooled(LISTINGS)
    np.testing.assert_allclose(vectors["photos/clip/kitchen"][:2], [renovated_kitchen, [np.nan] * 15], atol=1e-3)
    np.testing.assert_allclose(vectors["photos/clip/looks"][:2, 0], [0.6, -0.6], atol=1e-3)


@pytest.mark.parametrize("asked", [False, True])
def test_a_table_brought_in_to_be_valued_has_no_say_in_training(asked):
    LISTINGS.to_csv("listings.csv", index=False)
    store_for_town(LISTINGS, HIDDEN)
    alone = train(config=QUICK)
    new = pd.concat([LISTINGS[:50], NEW])
    (new.assign(price=new.price * 1.3) if asked else new.drop(columns="price")).to_csv("new.csv", index=False)
    store_for_town(NEW, NEW_HIDDEN, table="new.csv", to_value=True)
    said = []
    outcome = train(config=QUICK, say=said.append)
    assert outcome.oof.equals(alone.oof)
    assert (outcome.predictions.photos_used.tolist(), outcome.holdout_scores) == ([1] * 55, None)
    assert any("python -m extract --sales new.csv" in line for line in said)
    assert len(train(listings=["listings.csv", "new.csv"], config=QUICK).oof) == (205 if asked else 200)


def test_a_missing_photo_or_text_is_flagged_and_widens_the_range():
    new, hidden = town_listings(100, first_id=500)
    store_for_town(LISTINGS, HIDDEN)
    store_for_town(new, hidden)
    write_store(seen=new.id + 1_000)
    fit(LISTINGS)
    for change, flag in [({"id": new.id + 1_000}, "there is no photo"), ({"title": ""}, "title is empty")]:
        valued = value(new.assign(**change))
        assert valued["flags"].str.contains(flag).all()
        assert new.price.between(valued.low, valued.high).mean() > 0.83
    assert value(pd.concat([new[:1]] * 2)).photos_used.tolist() == [1, 1]


def test_the_photos_of_another_home_with_the_same_id_do_not_pass_unseen():
    store_for_town(LISTINGS, HIDDEN)
    fit(LISTINGS)
    renumbered = LISTINGS[100:].assign(id=range(1, 101))
    assert value(renumbered)["flags"].str.contains("another home's").mean() > 0.9
    with pytest.raises(InputError, match="an earlier table has these ids for other homes"):
        train(listings=["sales.csv", "new.csv"], config=QUICK)


def test_settings_for_a_size_of_data_also_decide_what_is_read():
    store_for_town(LISTINGS, HIDDEN)
    sized = {"roles": {"bedrooms": "ignore"}, "features": {"embeddings": {"leave_out": ["photos", "texts"]}}}
    model = fit(LISTINGS, {"from_rows": {100: sized}}).model
    assert (model.encoders, model.columns["bedrooms"].role) == ({}, "ignore")


def test_photos_travel_to_a_cluster_that_has_no_store():
    store_for_town(LISTINGS, HIDDEN)
    with open_store(Path("embeddings.h5")) as store:
        data = prepare(read_sales([LISTINGS], None, store), ConfigLayers.read(None, {}).for_rows(0))
        sent = pickle.dumps(data.subjects.homes)
    found = learn(PhotoPooling([]), pickle.loads(sent)).vectors
    np.testing.assert_array_equal(found["photos/clip"], pooled(LISTINGS)["photos/clip"])


def test_each_photo_has_its_path_in_the_order_of_the_vectors():
    write_store(photos=[(2, "c", [2, 1]), (1, "a", [1, 1]), (1, "b", [1, 2])], seen=LISTINGS.id)
    with open_store(Path("embeddings.h5")) as store:
        sales = read_sales([LISTINGS[::-1].drop(columns="title")], None, store)
        join = Join(store, sales.listings, store.sources.columns, np.ones(200, dtype=bool))
        photos = join.attach(Homes.blank(200), join.blocks()).photos
        assert [name[:8] for name in photos.names] == ["images/2", "images/1", "images/1"]
        stored = read_vectors("embeddings.h5", "clip").droplevel("listing_id")
        np.testing.assert_array_equal(photos.vectors["clip"][:], stored.loc[photos.names])


def with_prices_in_titles(listings, rows, words="40 Lac"):
    return listings.assign(title=listings.title.mask(listings.index < rows, listings.title + f", {words}"))


def write_older_store(monkeypatch, listings, hidden):
    with monkeypatch.context() as older:
        older.setattr("tests.stores.prepared_text", format_1_text)
        store_for_town(listings, hidden)


def test_a_vector_from_before_its_price_was_masked_serves_for_valuing(monkeypatch):
    store_for_town(LISTINGS, HIDDEN)
    assert "texts/clip" in fit(LISTINGS).model.encoders
    new = with_prices_in_titles(NEW, 5)
    write_older_store(monkeypatch, new, NEW_HIDDEN)
    with_older = value(new)
    store_for_town(new, NEW_HIDDEN)
    assert with_older.equals(value(new))


@pytest.mark.parametrize(("priced", "words"), [(50, "in a white area. Quiet"), (200, "40 Lac")])
def test_a_vector_made_with_a_price_or_a_protected_trait_is_not_learned_from(monkeypatch, priced, words):
    listings = with_prices_in_titles(LISTINGS, priced, words)
    write_older_store(monkeypatch, listings, HIDDEN)
    assert ("texts/clip" in fit(listings).model.encoders) == (priced < 200)

    def join(store):
        sales = read_sales([Path("sales.csv")], None, store)
        return Join(store, sales.listings, store.sources.columns, np.ones(200, dtype=bool))

    with open_store(Path("embeddings.h5")) as store:
        assert re.search(f"(?s){priced} texts.*python -m extract", join(store).outdated_note())
        homes = join(store).attach(Homes.blank(200), [block := BlockKey.of(TEXTS, "clip", "title")])
        assert np.isnan(homes.vectors[block][:, 0]).tolist() == [True] * priced + [False] * (200 - priced)
    store_for_town(listings, HIDDEN)
    with open_store(Path("embeddings.h5")) as store:
        assert join(store).outdated_note() is None
