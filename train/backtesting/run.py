"""Plans the periods, replays those that are not yet kept, and gathers the values."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from shared.cli.output import Say, progress, silent
from shared.errors import InputError, Option, count, some
from shared.tables.dates import iso_date
from train.appraisal.training_sales import Labels
from train.backtesting.folder import KeptPeriod
from train.backtesting.periods import Period, Schedule
from train.backtesting.replay import NO_SALES, Replay, replay
from train.backtesting.result import Backtest
from train.backtesting.timeline import Timeline, Trial
from train.cleaning.dataset import Dataset, source_columns
from train.compute.on_ray import spreading
from train.config.layers import ConfigLayers
from train.config.schema import Config
from train.data.portable_store import PortableStore
from train.data.sales import Sales
from train.evaluation.areas import AreaNames
from train.evaluation.fitting import prepared
from train.evaluation.non_market import Deals
from train.stack.training import wants_gpu

_LEAST_EARLIER = 30  # fewer leave too few errors to set a range by
Ended = Iterator[tuple[Period, Replay | str]]


@dataclass(frozen=True)
class Plan:
    """A backtest that is ready to run. Whatever is wrong with the tables as a whole has been refused."""

    timeline: Timeline
    data: Dataset
    config: Config
    gap: int
    periods: list[Period]
    skipped: dict[Period, str]
    groups: pd.DataFrame

    @classmethod
    def of(cls, sales: Sales, layers: ConfigLayers, schedule: Schedule, groups: pd.DataFrame, say: Say) -> "Plan":
        summary: list[str] = []
        data, config = prepared(sales, layers, summary.append)
        timeline = Timeline.of(sales, layers, data, config.until_day)
        periods, notes = schedule.plan(timeline.sale_days)
        say("\n".join([*summary, *notes]))
        skipped = {period: reason for period in periods if (reason := _reason_to_skip(timeline, period))}
        tested = [each for each in periods if each not in skipped]
        plan = cls(timeline, data, config, schedule.gap, tested, skipped, groups)
        if not plan.periods:
            raise plan._nothing_to_score(skipped)
        return plan

    def run(self, folder: Path | None, ray: str | bool, say: Say) -> Backtest:
        """Each period is kept in `folder` as it ends, and one that is there already is not fitted again."""
        first, last = self.periods[0], self.periods[-1]
        span = f"from {iso_date(first.start)} to {iso_date(last.end)}"
        say(f"Backtesting {count(len(self.periods), 'period')} {span}, each with a model of its own.")
        kept = {each: KeptPeriod.of(folder, self.timeline.trial(each)) for each in self.periods} if folder else {}
        done = {period: found for period, place in kept.items() if (found := place.read())}
        if done:
            say(f"Reusing {count(len(done), 'finished period')} from {folder}.")
        skipped = dict(self.skipped)
        if waiting := [period for period in self.periods if period not in done]:
            running = self._on_ray(waiting, ray, say) if ray else nullcontext(self._here(waiting))
            with running as ended, progress("periods", len(waiting), "fit", shown=say is not silent) as bar:
                for period, result in ended:
                    if isinstance(result, str):
                        skipped[period] = result
                    else:
                        done[period] = result
                        if period in kept:
                            kept[period].write(result)
                    bar.update()
        if not done:
            raise self._nothing_to_score(skipped)
        return self._gathered({period: done[period] for period in self.periods if period in done}, skipped)

    def _here(self, periods: list[Period]) -> Ended:
        for period in periods:
            yield period, replay(self.timeline.trial(period))

    @contextmanager
    def _on_ray(self, periods: list[Period], address: str | bool, say: Say) -> Iterator[Ended]:
        sales = self.timeline.sales
        store = PortableStore(sales.store, with_vectors=sales.use_vectors) if sales.store else None
        timeline = replace(self.timeline, sales=replace(sales, store=store))
        periods = periods[::-1]  # the longest first
        gpu = wants_gpu(self.config, len(self.data.training))
        with (
            spreading(address, at_once=len(periods), gpu=gpu, say=say) as spread,
            closing(spread([partial(_on_worker, timeline.trial(period)) for period in periods])) as ended,
        ):
            yield ((periods[at], result) for at, result in ended)

    def _gathered(self, done: Mapping[Period, Replay], skipped: Mapping[Period, str]) -> Backtest:
        listings = self.data.listings
        ids = self.data.subjects.ids
        facts = {
            period.name: {name: np.datetime64(getattr(period, name), "D") for name in ("cutoff", "start", "end")}
            | {"trained_on": result.trained_on, "left_out": result.left_out}
            for period, result in done.items()
        }
        periods = pd.DataFrame.from_dict(facts, "index").rename_axis("period")
        said = pd.concat([result.values for result in done.values()]).set_index("row")
        rows = said.index.to_numpy()
        names = periods.index.repeat([len(result.values) for result in done.values()])
        known = {
            "id": ids.to_numpy()[rows],
            "period": names,
            "cutoff": periods.cutoff[names].to_numpy(),
            "date": self.timeline.days[rows].astype(int).astype("datetime64[D]"),
        }
        models = said.pop("model")
        values = pd.DataFrame(known | {name: cells.to_numpy() for name, cells in said.items()}, said.index)
        values = values.assign(**source_columns(listings, rows), model=models.to_numpy())
        homes = self.data.subjects.homes
        labels = {name: Labels.of(each, listings.cells[name]) for name, each in homes.categories.items()}
        return Backtest(
            values=values,
            periods=periods,
            skipped=_by_name(skipped),
            target=self.data.target,
            id_column=str(ids.name),
            tables=[table.path.name for table in listings.tables],
            relative=self.config.target.scale == "log" and bool(values.actual.min() > 0),
            coverage=self.config.ranges.coverage,
            gap=self.gap,
            naive_method=list(done.values())[-1].naive_method,
            areas=AreaNames.of(homes.take(self.data.training), labels).of_homes(homes.take(rows)),
            groups=self.groups.iloc[rows],
            review=self._review(values["value"]),
        )

    def _review(self, values: pd.Series) -> pd.DataFrame:
        """Where periods overlap, a sale is judged by its latest value."""
        data = self.data
        latest = values[~values.index.duplicated(keep="last")]
        deals = Deals(data.listings, data.subjects, data.y, latest.reindex(range(len(data.y))).to_numpy())
        return deals.to_review(np.sort(latest.index) if data.price else np.zeros(0, dtype=int), {})

    def _nothing_to_score(self, skipped: Mapping[Period, str]) -> InputError:
        days = self.timeline.sale_days
        problem = (
            f"No period can be backtested on the {count(len(days), 'sale')} in {self.data.listings.source}, from "
            f"{iso_date(days.min())} to {iso_date(days.max())}. {' '.join(skipped_lines(_by_name(skipped)))}"
        )
        return InputError(problem, "Add earlier sales, or shorten ", Option("every"), " or ", Option("gap"), ".")


def skipped_lines(skipped: Mapping[str, str]) -> list[str]:
    """A sentence for each reason."""
    return [
        f"Skipped {some(name for name in skipped if skipped[name] == reason)}: {reason}."
        for reason in dict.fromkeys(skipped.values())
    ]


def _by_name(skipped: Mapping[Period, str]) -> dict[str, str]:
    return {period.name: skipped[period] for period in sorted(skipped, key=lambda period: period.start)}


def _reason_to_skip(timeline: Timeline, period: Period) -> str | None:
    if not timeline.within(period).any():
        return NO_SALES
    return f"fewer than {_LEAST_EARLIER} earlier sales" if timeline.earlier(period).sum() < _LEAST_EARLIER else None


def _on_worker(trial: Trial, gpu: bool, say: Say) -> Replay | str:
    return replay(trial)
