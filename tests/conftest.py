import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=60, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
os.environ["CUDA_VISIBLE_DEVICES"] = ""  # the tests mean the same on every machine; scripts/gpu_check.py uses the GPU


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOMEWORTH_CACHE", str(tmp_path.parent / "cache"))


@pytest.fixture(scope="session")
def real_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the third-party data sets are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def fault_library(tmp_path_factory):
    if not shutil.which("cc") or os.uname().sysname != "Linux":
        pytest.skip("injecting faults into writes needs Linux and a C compiler")
    library = tmp_path_factory.mktemp("faults") / "faults.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, Path(__file__).with_name("faults.c"), "-ldl"], check=True)
    return library
