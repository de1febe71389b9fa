"""Prints AutoGluon's log errors on a test table, as JSON. It runs in AutoGluon's own environment.

    python autogluon_peer.py TRAIN TEST SECONDS CORES

The tables are typed Parquet files, with the log of the price in the column `y`.
"""

import json
import sys
import tempfile

import pandas as pd
from autogluon.tabular import TabularPredictor


def main(train_file: str, test_file: str, seconds: str, cores: str) -> None:
    train = pd.read_parquet(train_file)
    test = pd.read_parquet(test_file)
    preset = "best_quality" if len(train) < 100_000 else "medium_quality"  # which could not bag so many in the time
    with tempfile.TemporaryDirectory() as scratch:
        predictor = TabularPredictor("y", problem_type="regression", path=f"{scratch}/models", verbosity=0)
        # One process and no stacking trial, so that it starts no Ray cluster.
        sequential = {"dynamic_stacking": False, "ag_args_ensemble": {"fold_fitting_strategy": "sequential_local"}}
        predictor.fit(train, presets=preset, time_limit=int(seconds), num_cpus=int(cores), **sequential)
        print(json.dumps((predictor.predict(test.drop(columns="y")) - test.y).tolist()))


if __name__ == "__main__":
    main(*sys.argv[1:])
