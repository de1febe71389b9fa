import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import h5py
import numpy as np
import pytest

from extract import job
from extract.inference import engine
from extract.job import extract
from extract.writing import parts
from scripts.town import write_town
from tests.faults import FAULTS, at_every_point, with_fault_library
from tests.stores import write_store


def content(path="embeddings.h5"):
    with h5py.File(path) as store:
        return {f"{group}/{name}": data[:].tolist() for group in store for name, data in store[group].items()}


def survive(fault, checkpoint):
    """Runs in a process of its own. The real job, with the model loaded once and each photo in a part of its own."""
    import torch

    from extract.runtimes.device import Device

    torch.set_num_threads(1)  # so that forking is safe
    parts.FLUSH_SECONDS, Device.photos_per_batch = 0, lambda device, photos: 1
    engine.load_photo_tower = cache(engine.load_photo_tower)

    def run():
        return extract("images", encoders=[checkpoint], device="cpu", runtime="torch")

    write_town(Path(), 1)
    run()
    before = Path("embeddings.h5").read_bytes()
    write_town(Path(), 2, first_id=2)
    run()
    unbroken = content()

    def prepare():
        Path("embeddings.h5").write_bytes(before)

    def check():
        assert Path("embeddings.h5").read_bytes() == before or content() == unbroken
        saved = len(list(Path().glob("*.parts/*/*.npy")))
        assert run().photos.done <= 2 - saved
        assert content() == unbroken
        assert not [path for pattern in ("*.tmp", "*.npy") for path in Path().glob(f"embeddings*/**/{pattern}")]
        assert not list(Path().glob("*.tmp"))

    return at_every_point(fault, prepare, run, check)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_at_any_write_loses_nothing(fault, fault_library, toys, capsys):
    points = with_fault_library(fault_library, "tests.extract.test_faults", fault, str(toys["resnet50"]))
    with capsys.disabled():
        print(f" [extract, {fault}: {points} points survived] ", end="")
    assert points > 15


def test_space_is_checked_first_and_the_work_waits_for_the_next_run(toy_defaults, monkeypatch):
    write_town(Path(), 3)
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda path: shutil._ntuple_diskusage(10, 10, 0))
        with pytest.raises(OSError, match="make room"):
            extract("images")
    assert extract("images").device is None
    assert np.isfinite(content()["photos/clip"]).all()


def test_a_stopped_runs_work_is_found_without_its_lock_file_and_a_living_runs_is_left_alone():
    store = Path("embeddings.h5")
    with parts.Parts(store) as stopped:
        stopped.add("key", ["digest"], np.ones((1, 2)))
        stopped.flush()
        with parts.Parts(store) as beside:
            assert not beside.digests("key")
    for lock in Path().glob("*.parts/*.lock"):
        lock.unlink()
    with parts.Parts(store) as resumed:
        assert resumed.vectors("key", ["digest"]).tolist() == [[1, 1]]


def test_a_run_that_publishes_in_the_middle_of_another_loses_nothing(toys):
    write_town(Path("north"), 3)
    write_town(Path("south"), 4, first_id=10)

    def publish_second(*arguments):
        monkeypatch.undo()
        others.append(extract("south/images", encoders=encoders))
        return job.publish(*arguments)

    others, encoders = [], [str(toys["clip"])]
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(job, "publish", publish_second)
        extract("north/images", encoders=encoders)
    assert others[0].photos.done == 4
    assert len(content()["photos/path"]) == len(content()["listings/id"]) == 7
    assert np.isfinite(content()["photos/clip"]).all()


def test_writers_that_race_all_reach_the_store():
    write_store(photos=[("first", "first", [0, 0])])
    code = "from tests.stores import write_store\n"
    code += "for at in range(10): write_store(photos=[(f'{0}-{{at}}', f'{0}{{at}}', [{0}, at])])"
    root = str(Path(__file__).parents[2])
    with ThreadPoolExecutor() as pool:
        runs = pool.map(
            lambda writer: subprocess.call([sys.executable, "-c", code.format(writer)], env={"PYTHONPATH": root}),
            [1, 2],
        )
    assert list(runs) == [0, 0]
    assert sorted(content()["photos/clip"]) == [[0, 0], *([writer, at] for writer in (1, 2) for at in range(10))]
