"""Reruns the markets table of docs/benchmarks.md: Homeworth with --target alone, beside a notebook given the roles.

    python scripts/benchmark_markets.py MARKETS [NAME ...] [--work FOLDER] [--latest] [--autogluon SECONDS]

MARKETS holds a folder for each, with sales.csv.gz and an info.json of its true roles, which only the split and the
peers read. The latest cutoff runs the whole command, and is timed. Two earlier ones go through the backtest.
"""

import argparse
import json
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from scripts.measure import measure
from scripts.peers import autogluon_errors, notebook_errors
from train.job import backtest

_TRAIN_ROWS = 10_000
_TEST_ROWS = 3_000
_LEAST_TEST_ROWS = 400
_HORIZON = pd.Timedelta(days=183)
_EARLIER_SHARES = (0.4, 0.65)
_TURNING_POINTS = {"charlottesville": "2008-01-01", "milwaukee": "2020-07-01", "perth": "2015-01-01"}
"""Each takes the place of its market's first cutoff."""


@dataclass(frozen=True)
class Market:
    name: str
    sales: pd.DataFrame
    """As text."""
    info: dict[str, Any]

    @classmethod
    def read(cls, folder: Path) -> "Market":
        sales = pd.read_csv(folder / "sales.csv.gz", dtype=str, keep_default_na=False).drop_duplicates()
        return cls(folder.name, sales, json.loads((folder / "info.json").read_text()))

    @property
    def dates(self) -> pd.Series | None:
        info = self.info
        if info["date"]:
            return pd.to_datetime(self.sales[info["date"]], format=info["date_format"])
        return pd.to_datetime(self.sales[info["year"]] + "-" + self.sales[info["month"]]) if "year" in info else None

    def latest(self) -> tuple[pd.Index, pd.Index]:
        """Rows to train on and to test: the last half year, the last 15% of a short market, or else a random fifth."""
        if (dates := self.dates) is None:
            tested = np.random.default_rng(0).random(len(self.sales)) < 0.2
            return self._capped(~tested, tested)
        start = dates.max() - _HORIZON if (dates.max() - dates.min()).days > 600 else dates.quantile(0.85)
        start = min(start, dates.nlargest(_LEAST_TEST_ROWS).min())
        return self._capped(dates < start, dates >= start)

    def earlier(self) -> dict[pd.Timestamp, tuple[pd.Index, pd.Index]]:
        """Likewise, by the first day that is tested. None reaches into the latest test."""
        if (dates := self.dates) is None:
            return {}
        before = dates < dates[self.latest()[1]].min()
        starts = [
            dates[before & (dates > dates.min())].quantile(share, interpolation="higher") for share in _EARLIER_SHARES
        ]
        starts[0] = pd.Timestamp(_TURNING_POINTS.get(self.name, starts[0]))
        return {
            start: self._capped(dates < start, before & (dates >= start) & (dates < start + _HORIZON))
            for start in starts
        }

    def typed(self, trained: pd.Index, tested: pd.Index) -> tuple[pd.DataFrame, pd.DataFrame]:
        """For the peers: the right types, the date as a number, and the log price."""
        info = self.info
        rows = self.sales.loc[trained.append(tested)]
        table = pd.DataFrame(index=rows.index)
        for at, name in enumerate(rows.columns.difference([info["target"], info["date"], info["home"]], sort=False)):
            numbers = pd.to_numeric(rows[name], errors="coerce")
            labels = name in info["categories"] or (numbers.isna() & ~rows[name].isin(["", "NA"])).any()
            table[f"c{at}"] = rows[name].astype("category") if labels else numbers
        if (dates := self.dates) is not None:
            table["days"] = (dates - dates[rows.index].min()).dt.days
        table["y"] = np.log(rows[info["target"]].astype(float))
        return table.loc[trained], table.loc[tested]

    def _capped(self, trained: Any, tested: Any) -> tuple[pd.Index, pd.Index]:
        train = self.sales[trained]
        test = self.sales[tested]
        if self.info["kind"] == "asking" and (home := self.info["home"]):  # the same advert would be in both
            test = test[~test[home].isin(train[home])]
        train = train.sample(min(len(train), _TRAIN_ROWS), random_state=0)
        test = test.sample(min(len(test), _TEST_ROWS), random_state=0)
        return train.index.sort_values(), test.index.sort_values()


def _rms(errors: Any) -> float:
    return float(np.sqrt(np.mean(np.square(errors))))


def _figures(valued: pd.DataFrame, notebook: np.ndarray) -> dict[str, float]:
    errors = np.log(valued.value / valued.actual)
    return {
        "RMSLE": _rms(errors),
        "of notebook": _rms(errors) / _rms(notebook),
        "median, of notebook": errors.abs().median() / np.median(np.abs(notebook)),
        "covered": valued.actual.between(valued.low, valued.high)[valued.low.notna()].mean(),
    }


def at_latest(market: Market, work: Path, autogluon: int | None) -> dict[str, float]:
    """Every test row counts. One that gets no value has the figure of submission.csv."""
    trained, tested = market.latest()
    target = market.info["target"]
    market.sales.loc[trained].to_csv(work / "train.csv", index=False)
    market.sales.loc[tested].drop(columns=target).to_csv(work / "test.csv", index=False)
    cost = measure("-m", "train", "--listings", "train.csv", "test.csv", "--target", target, folder=work)
    valued = pd.read_csv(work / "model" / "predictions.csv").tail(len(tested))
    valued["value"] = pd.read_csv(work / "model" / "submission.csv").iloc[:, 1]
    valued["actual"] = market.sales[target][tested].astype(float).to_numpy()
    tables = market.typed(trained, tested)
    notebook_errors(tables[0][:50], tables[1][:1])  # so that its import is not timed, though ours are
    start = time.process_time()
    notebook = notebook_errors(*market.typed(trained, tested))
    slower = cost.processor_seconds / (time.process_time() - start)
    figures = _figures(valued, notebook) | {"processor s": cost.processor_seconds, "time, of notebook": slower}
    if autogluon:
        figures["of AutoGluon"] = figures["RMSLE"] / _rms(autogluon_errors(*tables, work, autogluon, cores=1))
    return figures


def at_earlier(market: Market, start: pd.Timestamp, trained: pd.Index, tested: pd.Index) -> dict[str, float]:
    """Both are scored on the sales that the backtest values."""
    rows = trained.append(tested)
    cutoff = (start - pd.Timedelta(days=1)).date()
    roles = {market.info["target"]: "target"}
    valued = backtest(listings=market.sales.loc[rows], roles=roles, cutoffs=[cutoff], out=None).values
    valued = valued[valued.value.notna()]
    return _figures(valued, notebook_errors(*market.typed(trained, rows[valued.index])))


def _shown(rows: dict[str, dict[str, float]]) -> str:
    table = pd.DataFrame(rows).T
    table.loc["geometric mean"] = np.exp(np.log(table).mean())
    return table.round(3).to_string()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("markets", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--work", type=Path, default=Path("build/benchmark"))
    parser.add_argument("--latest", action="store_true", help="skip the earlier cutoffs")
    parser.add_argument("--autogluon", type=int, metavar="SECONDS", help="also run it, on one core")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    names = options.names or sorted(path.parent.name for path in options.markets.glob("*/info.json"))
    markets = [Market.read(options.markets / name) for name in names]
    print(
        _shown({each.name: at_latest(each, options.work.resolve(), options.autogluon) for each in markets}), flush=True
    )
    splits = [(each, start, *rows) for each in markets for start, rows in each.earlier().items()]
    if splits and not options.latest:
        print(_shown({f"{split[0].name} {split[1].date()}": at_earlier(*split) for split in splits}))


if __name__ == "__main__":
    main()
