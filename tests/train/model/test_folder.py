import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from scripts.town import town_listings
from shared.errors import InputError
from tests.faults import FAULTS, at_every_point, with_fault_library
from tests.train.conftest import QUICK, RIDGE, fit, value
from train import command, job, predict
from train.job import train


def test_the_commands_write_the_documented_files(town, capsys):
    town[:150].to_csv("train.csv", index=False)
    town[150:].drop(columns="price").to_csv("test.csv", index=False)
    Path("quick.yaml").write_text(json.dumps(QUICK))
    assert command.main(["--listings", "train.csv", "test.csv", "--config", "quick.yaml", "--device", "cuda"]) == 0
    assert predict.main(["model/", "--listings", "test.csv"]) == 0
    printed = capsys.readouterr().out
    assert all(phrase in printed for phrase in ["no usable GPU", "5-fold", "RMSLE", "weights", "Valued 50 listings"])
    oof, valued = pd.read_csv("model/oof.csv"), pd.read_csv("predictions.csv")
    assert oof.columns.tolist() == ["id", "actual", "predicted", "fold"]
    assert valued.columns.tolist()[:6] == ["id", "price", "low", "high", "photos_used", "as_of"]
    pd.testing.assert_frame_equal(valued, pd.read_csv("model/predictions.csv"))
    pd.testing.assert_frame_equal(valued[["id", "price"]], pd.read_csv("model/submission.csv"))
    assert 0.75 < town.price[150:].reset_index(drop=True).between(valued.low, valued.high).mean() <= 1
    final = json.loads(Path("model/metrics.json").read_text())["scores"]["final"]
    assert final["rmsle"] == pytest.approx(np.sqrt(np.mean((np.log1p(oof.actual) - np.log1p(oof.predicted)) ** 2)))
    assert predict.main(["model/", "--listings", "test.csv", "--out", "test.csv"]) == 2


def test_ames_gives_a_valid_submission(real_data):
    ames = real_data / "ames"
    outcome = train(listings=[ames / "train.csv", ames / "test.csv"], config=QUICK)
    ours, sample = pd.read_csv("model/submission.csv"), pd.read_csv(ames / "sample_submission.csv")
    assert (ours.columns.tolist(), ours.Id.tolist(), len(outcome.oof)) == (
        ["Id", "SalePrice"],
        sample.Id.tolist(),
        1460,
    )
    assert ours.SalePrice.between(20_000, 1_000_000).all()


def test_no_cell_that_we_write_is_a_formula(town):
    ids = ["=1+1", "+A1", "-A1", "@SUM(A1)", "-5", "a\n=2"]
    fit(town.assign(id=[*ids, *town.id[6:]]).rename(columns={"id": "=id"}), roles={"=id": "id"})
    with Path("model/oof.csv").open(newline="") as stream:
        assert [row[0] for row in csv.reader(stream)][:7] == [
            "'=id",
            "'=1+1",
            "'+A1",
            "'-A1",
            "'@SUM(A1)",
            "-5",
            "a\n=2",
        ]


def test_out_replaces_only_a_model_and_keeps_the_users_files(town):
    Path("mine").mkdir()
    Path("mine/manifest.json").write_text("{}")
    for out in ("mine", "sales.csv", "."):
        with pytest.raises(InputError, match="--out"):
            fit(town, out=out)
    assert Path("mine/manifest.json").read_text() == "{}"
    fit(pd.concat([town, town[:1].assign(id=900, price=np.nan)]))
    Path("model/notes.txt").write_text("mine")
    fit(town)
    assert Path("model/notes.txt").read_text() == "mine"
    assert not Path("model/predictions.csv").exists()


@pytest.mark.parametrize("damage", ["manifest.json", "fitted/arrays.npz", "fitted/000.lightgbm.txt", "newer", "absent"])
def test_a_damaged_or_newer_model_is_named(town, damage):
    fit(town)
    if damage == "absent":
        shutil.rmtree("model")
    elif damage == "newer":
        manifest = Path("model/manifest.json")
        manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    else:
        Path("model", damage).write_bytes(Path("model", damage).read_bytes()[:300])
    with pytest.raises(InputError, match={"newer": "Upgrade", "absent": "does not exist"}.get(damage, "is damaged")):
        value(town)


def survive(fault):
    """Runs in a process of its own."""
    job.model_report = lambda outcome: "drawing it a hundred times would take minutes"
    listings = town_listings(20)[0].drop(columns="title")
    config = {"learners": [RIDGE], "combiner": {"type": "mean"}, "validation": {"folds": 2}}
    values = []
    for out, table in (("old", listings.assign(price=listings.price * 2)), ("new", listings)):
        outcome = fit(table, config, out=out)
        values.append(value(listings, out).price.tolist())

    def prepare():
        shutil.rmtree("model", ignore_errors=True)
        Path(shutil.copytree("old", "model"), "notes.txt").write_text("mine")

    def run():
        job.save(outcome, Path("model"))

    def check():
        assert value(listings).price.tolist() in values
        run()
        assert value(listings).price.tolist() == values[1]
        assert Path("model/notes.txt").read_text() == "mine"
        assert not [path for path in Path().glob(".model.*") if path.is_dir()]

    return at_every_point(fault, prepare, run, check)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_at_any_write_leaves_a_whole_model(fault, fault_library, capsys):
    points = with_fault_library(fault_library, "tests.train.model.test_folder", fault)
    with capsys.disabled():
        print(f" [a model folder, {fault}: {points} points survived] ", end="")
    assert points > 5


def test_a_folder_that_cannot_be_written_is_refused_before_any_work(town, monkeypatch):
    fit(town)
    monkeypatch.setattr("os.access", lambda path, mode: "model" not in Path(path).parts)  # root may write anywhere
    with pytest.raises(InputError, match="cannot be replaced"):
        fit(town)
    with pytest.raises(InputError, match="cannot be written"):
        value(town, out="model/values.csv")


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("can't start new thread")])
def test_running_out_of_memory_or_threads_is_one_line(error, monkeypatch, capsys):
    def fail(**options):
        raise error

    monkeypatch.setattr(job, "train", fail)
    assert command.main([]) == 1
    assert capsys.readouterr().err.startswith("error: out of memory or threads")
