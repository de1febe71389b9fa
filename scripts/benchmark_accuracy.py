"""Reruns the accuracy table of docs/benchmarks.md: the whole command, with defaults, on each public set.

    python scripts/benchmark_accuracy.py DATA [SET ...] [--work FOLDER] [--autogluon SECONDS]

DATA holds a folder for each set.
With --autogluon, AutoGluon is installed into an environment of its own there and is run on the sets with a test file.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd

from scripts.measure import measure
from scripts.peers import autogluon_errors
from shared.cli.output import aligned
from shared.machine.threads import thread_budget

SETS = ["king-county", "seattle", "singapore", "ames"]


def _final(model: Path, section: str = "scores") -> float:
    return float(json.loads((model / "metrics.json").read_text())[section]["final"]["rmsle"])


def _interval_score(low: pd.Series, high: pd.Series, actual: pd.Series) -> float:
    """Width, plus 20 times any miss, in logs: the proper score for a 90% range."""
    low = np.log(low)
    high = np.log(high)
    actual = np.log(actual)
    return float((high - low + 20 * (np.maximum(low - actual, 0) + np.maximum(actual - high, 0))).mean())


def _later_sales(model: Path, test: Path, work: Path) -> dict[str, str]:
    valued = pd.read_csv(model / "predictions.csv")
    oof = pd.read_csv(model / "oof.csv")
    sales = pd.read_csv(test, dtype=str)
    values = valued.iloc[:, 1]
    actual = sales[valued.columns[1]].astype(float)
    covered = actual.between(valued.low, valued.high)
    constant = np.exp(np.quantile(np.abs(np.log(oof.actual / oof.predicted)), 0.9))
    figures = {
        "test RMSLE": f"{_final(model, 'holdout'):.4f}",
        "90% ranges cover": f"{covered.mean():.1%}",
        "in the worst decile": f"{covered.groupby(pd.qcut(values, 10), observed=True).mean().min():.1%}",
        "interval score": f"{_interval_score(valued.low, valued.high, actual):.4f}",
        "of constant width": f"{_interval_score(values / constant, values * constant, actual):.4f}",
    }
    for label, rows, options in (
        ("1", 1, []),
        ("10,000", 10_000, []),
        ("1,000, comps, reasons", 1_000, ["--comps", 5, "--explain"]),
    ):
        sales.sample(rows, replace=rows > len(sales), random_state=0).to_csv(work / "new.csv", index=False)
        cost = measure("-m", "train.predict", model, "--listings", "new.csv", *options, folder=work)
        figures[f"predict {label}, s"] = f"{cost.seconds:.1f}"
    return figures


def _autogluon(model: Path, train: Path, test: Path, work: Path, seconds: int) -> str:
    roles = {role: name for name, role in json.loads((model / "manifest.json").read_text())["roles"].items()}

    def typed(path: Path) -> pd.DataFrame:
        table = pd.read_csv(path, parse_dates=[roles["date"]])
        return table.assign(y=np.log(table[roles["target"]])).drop(columns=roles["target"])

    errors = autogluon_errors(typed(train), typed(test), work, seconds, thread_budget())
    return f"{np.sqrt(np.mean(errors**2)):.4f}"


def benchmark(name: str, data: Path, work: Path, autogluon: int | None) -> dict[str, str]:
    model = work / f"{name}-model"
    train, test = (next((data / name).glob(f"{part}.csv*")) for part in ("train", "test"))
    cost = measure("-m", "train", "--listings", train, test, "--out", model, folder=work)
    figures = {
        "validation RMSLE": f"{_final(model):.4f}",
        "seconds": f"{cost.seconds:.0f}",
        "peak GB": f"{cost.gigabytes:.1f}",
    }
    if "holdout" in json.loads((model / "metrics.json").read_text()):
        figures |= _later_sales(model, test, work)
        if autogluon:
            figures[f"AutoGluon, {autogluon} s"] = _autogluon(model, train, test, work, autogluon)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--work", type=Path, default=Path("build/benchmark"))
    parser.add_argument("--autogluon", type=int, metavar="SECONDS")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    for name in options.sets:
        figures = benchmark(name, options.data.resolve(), options.work.resolve(), options.autogluon)
        print(f"{name}\n{aligned(list(figures.items()))}", flush=True)


if __name__ == "__main__":
    main()
