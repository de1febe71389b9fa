"""Prints AutoGluon's RMSLE on a test file, given log price and parsed dates. It runs in AutoGluon's own environment.

python autogluon_peer.py TRAIN TEST TARGET DATE SECONDS
"""

import sys
import tempfile

import numpy as np
import pandas as pd
from autogluon.tabular import TabularPredictor


def main(train_file: str, test_file: str, target: str, date: str, seconds: str) -> None:
    train, test = (pd.read_csv(path) for path in (train_file, test_file))
    for table in (train, test):
        table[target] = np.log1p(table[target])
        table[date] = pd.to_datetime(table[date])
    preset = "best_quality" if len(train) < 100_000 else "medium_quality"  # which could not bag so many in the time
    with tempfile.TemporaryDirectory() as scratch:
        predictor = TabularPredictor(target, problem_type="regression", path=f"{scratch}/models", verbosity=0)
        # One process and no stacking trial, so that it starts no Ray cluster.
        sequential = {"dynamic_stacking": False, "ag_args_ensemble": {"fold_fitting_strategy": "sequential_local"}}
        predictor.fit(train, presets=preset, time_limit=int(seconds), **sequential)
        print(f"{np.sqrt(np.mean((predictor.predict(test.drop(columns=target)) - test[target]) ** 2)):.4f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
