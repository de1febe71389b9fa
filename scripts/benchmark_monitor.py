"""Reruns the monitoring figures of docs/benchmarks.md.

    python scripts/benchmark_monitor.py DATA alerts [NAME ...] [--samples 20]   false alerts, and faults that are caught
    python scripts/benchmark_monitor.py DATA turn                               Charlottesville, after 2006
    python scripts/benchmark_monitor.py DATA grades [NAME ...]                  grades that one more month changes
    python scripts/benchmark_monitor.py DATA speed                              100,000 sales

DATA holds king-county/, seattle/ and markets/. Models are kept in --work, and used again.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from scripts.benchmark_markets import Market
from scripts.measure import measure
from shared.tables.roles import named
from train.evaluation.areas import MAP_PART
from train.evaluation.scorecard import Scorecard
from train.job import monitor, train
from train.model.folder import read_model
from train.model.model import Model
from train.monitoring.result import Monitoring
from train.monitoring.score_alerts import score_alerts

_SAMPLE = 1_000
_LATEST = 12_000
_TRAINED_ON = 6_000
_INPUT_FAULTS = 5  # of the samples also get each fault in an input, which takes a run of its own
_PRICE_DRAWS = 5  # of an area and of a group, in each sample
_GROUP_SHARE = 0.3
_SQUARE_FEET = 10.764
_SIZES = {
    "king-county": "sqft_living",
    "seattle": "tot_sf",
    "milwaukee": "finishedsqft",
    "lucas": "TLA",
    "perth": "FLOOR_AREA",
    "charlottesville": "SquareFootageFinishedLiving",
}
_TARGETS = {"king-county": "price", "seattle": "sale_price"}
_DATES = {"king-county": "date", "seattle": "sale_date"}


def _text(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def _dated(data: Path, name: str) -> tuple[pd.DataFrame, pd.Series, str]:
    """All of a market's sales, their dates and the target."""
    if name in _DATES:
        sales = pd.concat([_text(data / name / f"{part}.csv") for part in ("train", "test")], ignore_index=True)
        return sales, pd.to_datetime(sales[_DATES[name]]), _TARGETS[name]
    market = Market.read(data / "markets" / name)
    return market.sales, market.dates, market.info["target"]


def _model(sales: pd.DataFrame, target: str, folder: Path) -> Model:
    if not folder.exists():
        train(listings=sales, roles={target: "target"}, use_store=False, out=folder)
    return read_model(folder)


def _repriced(found: Monitoring, factors: np.ndarray | float, groups: np.ndarray | None = None) -> str:
    """The alerts, had the prices been these multiples. No value depends on a price, so none is found again."""
    card = found.scorecard
    assert card
    card = replace(card, values=card.values.assign(actual=card.values.actual * factors))
    if groups is not None:
        card = replace(card, groups=pd.DataFrame({"group": pd.Categorical(groups)}))
    return " ".join(score_alerts(card, found.promised))


def _price_faults(found: Monitoring, card: Scorecard, random: np.random.Generator) -> Iterator[tuple[str, bool]]:
    yield "5% fall", "too high on the" in _repriced(found, 0.95)
    column = max(card.areas, key=lambda name: (name != MAP_PART, card.areas[name].nunique()))
    areas = card.areas[column].dropna()
    for _ in range(_PRICE_DRAWS):
        for words, area in (("largest area", areas.mode()[0]), ("a sale's area", random.choice(areas.to_numpy()))):
            factors = np.where(card.areas[column] == area, random.choice([0.9, 1.1]), 1)
            yield words, f'{column} "{area}"' in _repriced(found, factors)
        groups = np.where(random.random(len(card.values)) < _GROUP_SHARE, "b", "a")
        yield "group", 'group "b" are valued' in _repriced(found, np.where(groups == "b", 1 / 0.95, 1), groups)


def _input_faults(model: Model, sample: pd.DataFrame, size: str, turn: int) -> Iterator[tuple[str, bool]]:
    """The five strongest columns are emptied in turn."""
    metres = (pd.to_numeric(sample[size], errors="coerce") / _SQUARE_FEET).round()
    yield "square metres", size in monitor(model, sample.assign(**{size: metres}), out=None).drifted
    columns = [name for name in named(model.columns, "number", "category") if name in model.strengths]
    emptied = sorted(columns, key=lambda name: -model.strengths[name])[turn]
    yield "emptied", emptied in monitor(model, sample.assign(**{emptied: ""}), out=None).drifted


def alerts(data: Path, name: str, work: Path, samples: int) -> pd.Series:
    """A steady market: the model learns from a random half of the latest sales, and is tested on the others."""
    sales, dates, target = _dated(data, name)
    shuffled = sales.loc[dates.nlargest(_LATEST).index].sample(frac=1, random_state=0)
    model = _model(shuffled[:_TRAINED_ON].sort_index(), target, work / f"{name}-steady")
    random = np.random.default_rng(0)
    results = []
    for turn in range(samples):
        sample = shuffled[_TRAINED_ON:].sample(_SAMPLE, random_state=turn)
        groups = np.where(random.random(_SAMPLE) < _GROUP_SHARE, "b", "a")
        found = monitor(model, sample.assign(group=groups), group="group", out=None)
        assert found.scorecard
        for alert in found.alerts:
            print(f"{name}, sample {turn}: {alert}")
        results += [("quiet", not found.alerts), *_price_faults(found, found.scorecard, random)]
        if turn < _INPUT_FAULTS:
            results += _input_faults(model, sample, _SIZES[name], turn)
    outcomes = pd.DataFrame(results, columns=["test", "passed"]).groupby("test", sort=False).passed
    return outcomes.sum().astype(str) + " of " + outcomes.size().astype(str)


def turn(data: Path, work: Path) -> None:
    """Each month, the sales since the cutoff are monitored, as by a scheduled job, until all values are found off."""
    sales, dates, target = _dated(data, "charlottesville")
    model = _model(sales[dates < "2007"], target, work / "charlottesville-2006")
    for month in pd.period_range("2007-01", "2010-12", freq="M"):
        found = monitor(model, sales[dates.between("2007", month.end_time)], out=None)
        assert found.scorecard
        figures = found.scorecard.tables["month"].iloc[-1]
        print(f"{month}: {figures.sales:.0f} sales, bias {figures.bias:+.1%}", *found.alerts, flush=True)
        if any(alert.startswith("Values are") for alert in found.alerts):
            break


def grades(data: Path, name: str, work: Path) -> float:
    """Two models, a month of sales apart, value the 75 days that follow both."""
    sales, dates, target = _dated(data, name)
    cutoff = dates.max() - pd.Timedelta(days=75)
    known = dates[dates <= cutoff].nlargest(_TRAINED_ON).sort_index()
    earlier = known[known <= cutoff - pd.Timedelta(days=30)]
    new = _model(sales.loc[known.index], target, work / f"{name}-new")
    old = _model(sales.loc[earlier.index], target, work / f"{name}-old")
    contest = monitor(new, sales[dates > cutoff], against=old, out=None).contest
    assert contest
    return contest.grades_changed


def speed(data: Path, work: Path) -> None:
    """The whole command, on sales drawn from King County's later ones, each under an id of its own."""
    _model(_text(data / "king-county" / "train.csv"), "price", work / "king-county")
    later = _text(data / "king-county" / "test.csv").sample(100_000, replace=True, random_state=0)
    later.assign(id=np.arange(len(later))).to_csv(work / "later.csv", index=False)
    print(measure("-m", "train.monitor", "king-county", "--listings", "later.csv", "--group", "view", folder=work))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("part", choices=["alerts", "turn", "grades", "speed"])
    parser.add_argument("names", nargs="*", default=list(_SIZES))
    parser.add_argument("--samples", type=int, default=20)
    parser.add_argument("--work", type=Path, default=Path("build/monitor"))
    options = parser.parse_args()
    data, work = options.data, options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    match options.part:
        case "alerts":
            rows = {name: alerts(data, name, work, options.samples) for name in options.names}
            print(pd.DataFrame(rows).T.to_string())
        case "grades":
            print(pd.Series({name: grades(data, name, work) for name in options.names}).round(3).to_string())
        case "turn":
            turn(data, work)
        case "speed":
            speed(data, work)


if __name__ == "__main__":
    main()
