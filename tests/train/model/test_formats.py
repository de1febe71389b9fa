"""A store and a model folder written by a release must give the values, comparables and reasons that they gave then.

Each folder under formats/ was written from generated data by the release of the format that its name starts with, and
is never made again. Between them they hold every step, learner and combiner.
"""

import hashlib
import json
import re
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pydantic import BaseModel

from shared.errors import InputError
from shared.store.reader import Fingerprint
from shared.tables.roles import Column
from tests.train.conftest import fit, value
from train.config.layers import ConfigLayers
from train.learners.linear import Ridge
from train.model.folder import FORMAT_VERSION
from train.state import Saved, declared_fields, save, saved_classes
from train.valuation import predict

FORMATS = Path(__file__).parent / "formats"
SAMPLES = sorted(folder for folder in FORMATS.iterdir() if folder.is_dir())


@pytest.mark.parametrize("folder", SAMPLES, ids=lambda folder: folder.name)
def test_it_opens_whole(folder):
    predict(folder / "model", folder / "new.csv", out="found.csv", comps=2, explain=True)
    for ending in (".csv", "-comps.csv", "-reasons.csv"):
        expected = pd.read_csv(folder / f"expected{ending}")
        assert np.isfinite(expected.iloc[:, 1]).all()
        expected = expected.drop(columns="flags", errors="ignore")  # a later release may have more to say
        pd.testing.assert_frame_equal(pd.read_csv(f"found{ending}")[expected.columns], expected, rtol=1e-4, atol=1e-4)
    assert ConfigLayers.read(folder / "model" / "config.yaml", {}).for_rows(0).learners


def described(hint):
    """A type, with tags in place of class names and with the keys of any settings."""
    if isinstance(hint, type) and issubclass(hint, Saved):
        return getattr(hint, "tag", "any that extends it")
    if isinstance(hint, type) and issubclass(hint, BaseModel):
        return f"settings({', '.join(hint.model_fields)})"
    if parts := getattr(hint, "__args__", None):
        return f"{getattr(hint, '__name__', 'either')}[{', '.join(map(described, parts))}]"
    return "str" if issubclass(hint, str) else hint.__name__


def test_what_is_saved_changes_only_with_the_format():
    """Once a format is released, a change needs a new FORMAT_VERSION and a migration. Then copy `found.json`."""
    ours = {tag: kind for tag, kind in saved_classes().items() if kind.__module__.startswith("train.")}
    found = {tag: {name: described(hint) for name, hint in declared_fields(kind).items()} for tag, kind in ours.items()}
    found |= {f"manifest: {kind.__name__}": [each.name for each in fields(kind)] for kind in (Column, Fingerprint)}
    Path("found.json").write_text(json.dumps(found, indent=1, sort_keys=True) + "\n")
    assert found == json.loads((FORMATS / f"{FORMAT_VERSION}.json").read_text()), Path("found.json").resolve()


def test_a_class_is_never_saved_under_its_parents_tag():
    class Clipped(Ridge):
        pass

    with pytest.raises(TypeError, match="Clipped cannot be saved without a tag"):
        save(Clipped(np.zeros(1), 0.0), Path("fitted"))


def test_a_tag_names_one_class():
    with pytest.raises(TypeError, match='"market"'):

        class Another(Saved, tag="market"):
            pass


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"typical_"', '"usual_"', "ranges.typical_ is missing"),
        (r'"base": [^,}]+', '"base": "high"', "reasons.base has the wrong type"),
        ('"class": "novelty"', '"class": "ranges"', "model.novelty has the wrong type"),
    ],
)
def test_what_is_loaded_is_checked(town, old, new, message):
    fit(town)
    structure, manifest = Path("model/fitted/structure.json"), Path("model/manifest.json")
    digest = hashlib.sha256(structure.read_bytes()).hexdigest()
    structure.write_text(re.sub(old, new, structure.read_text()))
    manifest.write_text(manifest.read_text().replace(digest, hashlib.sha256(structure.read_bytes()).hexdigest()))
    with pytest.raises(InputError, match=message):
        value(town)
