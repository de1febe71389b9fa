"""On a real Ray cluster of two nodes, on loopback."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from extract.cluster.engine import RayPipeline
from extract.command import main
from extract.job import extract
from extract.runtimes.device import Device
from scripts.local_ray import two_nodes
from scripts.town import town_listings, write_town
from shared.store.reader import open_store, read_vectors
from tests.stores import store_for_town


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOMEWORTH_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[3]))
        with two_nodes() as started:
            yield started


def assert_same_stores(*blocks):
    with open_store(Path("embeddings.h5")) as alone, open_store(Path("spread.h5")) as spread:
        assert (alone.blocks, alone.sources) == (spread.blocks, spread.sources)
        assert all(alone.rows[group].equals(spread.rows[group]) for group in alone.rows)
    for block in blocks:
        assert np.allclose(read_vectors("embeddings.h5", *block), read_vectors("spread.h5", *block), atol=0.02)


def test_the_store_is_that_of_a_single_process(cluster, toys, capsys):
    town = write_town(Path(), 20)
    town.assign(title=[" ".join(town.title) * 3, *town.title[1:]]).to_csv("listings.csv", index=False)
    Path("images/2_front.jpg").write_bytes(b"oops")
    encoders = [f"{name}={toys[name]}" for name in ("clip", "minilm")]
    extract("images", encoders=encoders)
    assert main(["images", "--ray", cluster.address, "--store", "spread.h5", "--encoders", ",".join(encoders)]) == 0
    printed = capsys.readouterr().out
    assert all(phrase in printed for phrase in ["2 nodes", "2 workers", "19 done", "1 skipped"]), printed
    assert_same_stores(("clip", "photos"), ("clip", "prompts"), ("minilm", "texts"))


def test_the_trainers_fits_give_what_they_give_in_one_process(cluster):
    write_town(Path(), 60)
    Path("quick.yaml").write_text("seeds: 1\nvalidation: {folds: 2}")
    code = "from train.command import main\n"
    code += f"for options in ([], ['--ray', '{cluster.address}', '--out', 'spread']):\n"
    code += "    assert main(['--listings', 'listings.csv', '--config', 'quick.yaml', *options]) == 0\n"
    code += "from train.valuation import predict\n"
    code += "one, two = (predict(each, 'listings.csv').values.drop(columns='model') for each in ('model', 'spread'))\n"
    code += "assert one.equals(two)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3_000:]
    assert "Ray has 2 nodes" in done.stdout
    pd.testing.assert_frame_equal(pd.read_csv("model/oof.csv"), pd.read_csv("spread/oof.csv"))


def test_a_backtests_periods_give_what_they_give_in_one_process(cluster):
    listings, hidden = town_listings(90)
    listings.assign(sold=pd.date_range("2024-01-01", "2024-12-31", 90).date).to_csv("listings.csv", index=False)
    store_for_town(listings, hidden)
    Path("quick.yaml").write_text("learners: [{name: ridge, type: ridge}]\nvalidation: {forward_folds: 1}")
    code = "from train.backtest import main\n"
    code += f"for options in ([], ['--ray', '{cluster.address}', '--out', 'spread']):\n"
    code += "    assert main(['--periods', '2', '--config', 'quick.yaml', *options]) == 0\n"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3_000:]
    assert "Ray has 2 nodes" in done.stdout
    pd.testing.assert_frame_equal(pd.read_csv("backtest/values.csv"), pd.read_csv("spread/values.csv"))


@pytest.mark.parametrize("victim", ["a worker", "its node"])
def test_a_death_mid_run_loses_and_duplicates_nothing(cluster, toys, monkeypatch, victim):
    import ray

    write_town(Path(), 30)
    encoders = [f"resnet50={toys['resnet50']}"]
    extract("images", encoders=encoders)
    run, digests, lost = RayPipeline.run, [], []

    def run_with_a_death(pipeline, tasks, expected):
        (node,) = cluster.worker_nodes
        asked = (
            worker.__ray_call__.remote(whereabouts)
            for worker in {*pipeline._free, *(w for w, _ in pipeline._calls.values())}
        )
        pid = dict(ray.get(list(asked)))[node.node_id]
        while pipeline._calls:  # until both workers have loaded
            pipeline._settle_one()
        os.kill(pid, signal.SIGSTOP)  # so that it surely dies with batches in hand
        for at, batch in enumerate(run(pipeline, tasks, expected)):
            if at == 4:
                lost.extend(batch for _, batch in pipeline._calls.values())
                os.kill(pid, signal.SIGKILL)
                if victim == "its node":
                    cluster.remove_node(node, allow_graceful=False)
            digests.extend(batch.vectors["resnet50"][0])
            yield batch

    def whereabouts(worker):
        return ray.get_runtime_context().get_node_id(), os.getpid()

    monkeypatch.setattr(RayPipeline, "run", run_with_a_death)
    monkeypatch.setattr(Device, "most_photos", 2)
    assert extract("images", encoders=encoders, store="spread.h5", ray=cluster.address).photos.done == 30
    assert any(batch.tries for batch in lost)
    assert len(digests) == len(set(digests)) == 30
    assert_same_stores(("resnet50", "photos"))


def test_a_wrong_address_is_refused_and_a_folder_after_the_flag_is_the_photos(toys, capsys, monkeypatch):
    write_town(Path(), 1)
    assert main(["--ray", "gpu-box", "--encoders", str(toys["resnet50"])]) == 2
    assert "not HOST:PORT" in capsys.readouterr().err
    monkeypatch.setattr("extract.job.extract", lambda images, ray, **options: sys.exit(f"{images} {ray}"))
    with pytest.raises(SystemExit, match="images True"):
        main(["--ray", "images"])
