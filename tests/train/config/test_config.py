from pathlib import Path

import pytest

from shared.errors import InputError
from tests.train.conftest import fit
from train.config.layers import PRESETS, ConfigLayers
from train.job import train
from train.learners.registry import check_learners


def read(text, rows=0, **options):
    Path("mine.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return ConfigLayers.read("mine.yaml", options).for_rows(rows)


@pytest.mark.parametrize("rows", [0, 10**4, 10**6])
@pytest.mark.parametrize("name", sorted(path.stem for path in PRESETS.glob("*.yaml")))
def test_every_preset_names_real_parameters(name, rows):
    learners = ConfigLayers.read(name, {}).for_rows(rows).learners
    assert learners
    check_learners(learners)


def test_a_file_overrides_the_defaults_at_every_size_and_options_override_it():
    assert (read("").seeds, read("", rows=10**6).seeds, read("seeds: 3", rows=10**6).seeds) == (4, 1, 3)
    assert read("features: {id_neighbours: {k: 9}}".encode("utf-16")).features.id_neighbours.weights == "plain"
    assert read("roles: {a: target, b: ignore}", roles={"c": "target"}).roles == {"b": "ignore", "c": "target"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seedz: 3", 'no key "seedz". Closest: "seed'),
        ("features: {embeddings: {kept: 3}}", 'at features.embeddings: there is no key "kept". Closest: "keep"'),
        ("from_rows: {900: {seedz: 1}}", "seedz"),
        ("seeds: {by_rows: {few: 1}}", "number of rows"),
        ("learners: [{name: a, type: ridge, weight: 0}]", "weight above 0"),
        ("seeds: 0", "at seeds: .*not 0"),
        ("combiner: {type: tryad}", "triad"),
        ("seeds: 1\nseeds: 2", 'line 2: "seeds" is set twice'),
        ("features:\n\tformulas: {}", "line 2"),
        ("- seeds", "key: value"),
        ("seeds: !!python/name:os.getcwd", "line 1"),
        ("learners: [{name: a, type: ridge}, {name: a, type: ridge}]", '"a" is taken'),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("type", "params", "message"),
    [
        ("lightgbm", {"num_leafs": 5}, 'Closest: "num_leaf'),
        ("catboost", {"depht": 5}, 'Closest: "depth"'),
        ("xgboost", {"device": "cuda"}, "set by the run"),
        ("lightgbm", {"num_leaves": -5}, "Check its params"),
        ("catboost", {"depth": 99}, "Check its params"),
        ("xgboost", {"max_depth": "deep"}, "Check its params"),
        ("ridge", {"alpha": -1}, "Check its params"),
        ("elastic_net", {"l1_ratio": 7}, "Check its params"),
        ("gaussian_process", {"neighbours": 2}, "Check its params"),
        ("lightgmb", {}, 'Closest: "lightgbm"'),
        ("random_forest", {"n_estimators": 0}, "Check its params"),
    ],
)
def test_a_mistake_in_a_learners_parameters_is_named(town, type, params, message):
    with pytest.raises(InputError, match=message):
        fit(town, {"learners": [{"name": "mine", "type": type, "params": params}]})


def test_the_saved_config_repeats_the_run_exactly(town):
    first = fit(town.rename(columns={"price": "y"}), {"seed": 7, "seeds": 2}, roles={"y": "target"})
    again = train(listings=["sales.csv"], config="model/config.yaml", out="again")
    assert again.oof.equals(first.oof)


def test_a_parameter_that_yaml_reads_as_text_is_a_number():
    (learner,) = read("learners: [{name: a, type: lightgbm, params: {reg_alpha: 1e-3, num_leaves: '7'}}]").learners
    assert repr(learner.params) == "{'reg_alpha': 0.001, 'num_leaves': 7}"


def test_a_setting_follows_the_number_of_sales():
    learner = {"name": "a", "type": "lightgbm", "params": {"learning_rate": {"by_rows": {100: "1e-1", 10_000: 0.3}}}}
    learner["early_stopping"] = {"by_rows": {1: 50, 1_000: None}}
    fading = {"name": "b", "type": "ridge", "weight": {"by_rows": {10: 1, 1_000: 0}}}
    layers = ConfigLayers.read({"seeds": {"by_rows": {100: 9, 10_000: 1}}, "learners": [learner, fading]}, {})
    found = [layers.for_rows(rows) for rows in (10, 1_000, 10**6)]
    assert [config.seeds for config in found] == [9, 5, 1]
    assert [config.learners[0].params["learning_rate"] for config in found] == [0.1, 0.2, 0.3]
    assert [config.learners[0].early_stopping for config in found] == [50, None, None]
    assert [len(config.learners) for config in found] == [2, 1, 1]
    assert layers.for_rows(100).learners[1].weight == 0.5
