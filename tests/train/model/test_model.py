"""A model appraises what it is handed, with no file in between."""

from pathlib import Path

import numpy as np
import pytest

from scripts.town import town_listings
from shared.errors import InputError
from shared.store import prompts, read_vectors
from shared.store.reader import Fingerprint
from tests.stores import store_for_town
from tests.train.conftest import fit
from train.data.media import MemoryMedia
from train.model.folder import read_model
from train.model.model import Asked
from train.valuation import predict

LISTINGS, HIDDEN = town_listings(120)
NEW, NEW_HIDDEN = town_listings(3, first_id=500)


@pytest.fixture
def trained():
    """A model of photos, their rooms and looks, and titles; what its command says of NEW; and NEW's vectors."""
    store_for_town(LISTINGS, HIDDEN, prompts=np.eye(32)[:15])
    store_for_town(NEW, NEW_HIDDEN)
    fit(LISTINGS, {"features": {"embeddings": {"least_gain": -1}}})
    photos, titles = (read_vectors("embeddings.h5", "clip", kind) for kind in ("photos", "texts"))
    media = MemoryMedia(
        photos={"clip": [photos.loc[str(id_)].to_numpy() for id_ in NEW.id]},
        texts={"clip": {"title": titles.loc[NEW.id.astype(str)].to_numpy()}},
    )
    return read_model(Path("model")), predict("model", NEW, comps=2, explain=True).appraisal, media


def test_vectors_in_memory_give_what_the_store_gives_whatever_becomes_of_the_prompts(trained, monkeypatch):
    model, expected, media = trained
    assert "photos/clip/looks" in model.pipeline.features.steps[-1].kept
    monkeypatch.setitem(prompts.LOOKS, "charm", ("a charming home", "a dull home"))
    monkeypatch.setitem(prompts.ROOMS, "kitchen", "a picture of a kitchen")
    Path("embeddings.h5").unlink()
    found = model.appraise(NEW.drop(columns="id"), media, Asked(comps=2, explain=True))
    for name in ("value", "low", "high", "photos_used"):
        np.testing.assert_allclose(getattr(found, name), getattr(expected, name), rtol=1e-9)
    assert found.comps.equals(expected.comps)
    np.testing.assert_allclose(found.reasons, expected.reasons, rtol=1e-6)


def test_a_home_may_come_without_photos(trained):
    model, _, media = trained
    for photos in ([np.zeros((0, 32))] * 3, [*media.photos["clip"][:2], []]):
        found = model.appraise(NEW, MemoryMedia({"clip": photos}, media.texts), Asked(comps=1, explain=True))
        assert ("there is no photo" in found.flags[2], found.photos_used[2], found.reasons.photos[2]) == (True, 0, 0)


def test_an_error_names_its_column_and_leaves_the_wording_of_its_remedy_open(trained):
    model, _, media = trained
    for rows, given, column in [
        (NEW.drop(columns="bedrooms"), media, "bedrooms"),
        (NEW, MemoryMedia(media.photos), "title"),
    ]:
        with pytest.raises(InputError) as raised:
            model.appraise(rows, given)
        assert raised.value.column == column
    for wrong in (np.full((1, 32), np.nan), np.ones((1, 16)), np.ones(32)):
        with pytest.raises(InputError, match="Give rows of 32 finite numbers"):
            model.appraise(NEW, MemoryMedia({"clip": [wrong] * 3}, media.texts))
    with pytest.raises(InputError, match="another fingerprint"):
        model.appraise(NEW, MemoryMedia(media.photos, media.texts, {"photos/clip": Fingerprint("other", "", "")}))
    with pytest.raises(InputError) as raised:
        Asked(coverage=90)
    assert raised.value.remedy(lambda option: f'"{option.name}"').startswith('"coverage" must lie')
