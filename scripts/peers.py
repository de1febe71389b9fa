"""What the accuracy benchmarks run beside Homeworth. Each takes typed tables with the log price in `y`."""

import json
import os
import subprocess
import venv
from pathlib import Path

import numpy as np
import pandas as pd

_NOTEBOOK = {
    "objective": "huber",
    "alpha": 0.4,
    "learning_rate": 0.04,
    "num_leaves": 31,
    "min_data_in_leaf": 10,
    "feature_fraction": 0.5,
    "cat_smooth": 20,
    "min_data_per_group": 20,
    "num_threads": 1,
    "verbose": -1,
}
_NOTEBOOK_ROUNDS = 700


def notebook_errors(train: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
    """Of one LightGBM, as a data scientist would first fit it."""
    import lightgbm

    model = lightgbm.train(_NOTEBOOK, lightgbm.Dataset(train.drop(columns="y"), train.y), _NOTEBOOK_ROUNDS)
    return model.predict(test.drop(columns="y")) - test.y.to_numpy()


def autogluon_errors(train: pd.DataFrame, test: pd.DataFrame, work: Path, seconds: int, cores: int) -> np.ndarray:
    """It is installed into an environment of its own in `work`."""
    python = work / "autogluon" / "bin" / "python"
    if not python.exists():
        venv.create(work / "autogluon", with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", "autogluon.tabular[all]==1.6.3"], check=True)
    train.to_parquet(work / "train.parquet")
    test.to_parquet(work / "test.parquet")
    peer = Path(__file__).with_name("autogluon_peer.py")
    command = [str(each) for each in (python, peer, "train.parquet", "test.parquet", seconds, cores)]
    printed = subprocess.check_output(command, text=True, cwd=work, env=os.environ | {"RAY_USAGE_STATS_ENABLED": "0"})
    return np.array(json.loads(printed.splitlines()[-1]))
