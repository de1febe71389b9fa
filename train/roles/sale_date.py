"""Which columns say when a home sold, and not when it was built, listed or scraped."""

from dataclasses import replace
from datetime import date

import pandas as pd

from shared.errors import InputError, Option
from shared.tables.dates import DateColumn, asked_day, date_part
from shared.tables.kinds import filled_sample
from shared.tables.names import hints_at, says_only
from shared.tables.roles import DATE_PARTS, Column, named, sole
from train.roles.sample import Sample

OF_THE_RECORD = Column("ignore", "when the record was made")
_LEAST_FILLED = 0.1
_UNNAMED_FILLED = 0.9
_MOST_YEARS = 35  # the middle nine tenths of sales span fewer, and of buildings often more
_SCRAPE_DAYS = 120
_SAME_AREA = 0.8  # of the way from chance to each day's rows being all of one label
_MOST_HOURS = 24
_FIRST_YEAR = 1950
_NEARLY_ALL = 0.95
_LIKE_YEAR = r"(?:19|20|25)\d\d|[^\x00-\x7f]\d"


def find_sale_date(sample: Sample) -> None:
    columns = sample.columns
    if sole(columns, "date") and named(columns, *DATE_PARTS):
        raise InputError("Both a date and a year, month or quarter were given as roles.", "Give one or the other.")
    if name := sole(columns, "date"):
        if filled_sample(sample.cells[name]).str.fullmatch(r"\d{4}(\.0)?").mean() > _NEARLY_ALL:
            columns[name] = Column("year", given=True)
    elif not named(columns, *DATE_PARTS):
        _from_dates(sample)
    if not sole(columns, "date"):
        _from_parts(sample)


def _of_another_event(sample: Sample, name: str) -> bool:
    """The last sale is the one meant where its price is the target."""
    earlier = hints_at(name, "earlier") and not hints_at(sample.target, "earlier")
    return earlier or hints_at(name, "other_event", "edit")


def _from_dates(sample: Sample) -> None:
    columns = sample.columns
    _refuse_unread(sample)
    days = {}
    for name in sample.open_columns("number"):
        if columns[name].dates:
            cells = DateColumn(sample.cells[name])
            votes = cells.order_votes()
            days[name] = pd.Series(cells.values(votes.most_common(1)[0][0] if votes else "day-first"))
    table = pd.DataFrame(days, index=sample.cells.index)
    table = table.loc[:, table.notna().mean() >= _LEAST_FILLED]
    spans = table.quantile(0.95) - table.quantile(0.05)
    possible = [name for name in table if not _of_another_event(sample, name)]
    of_sale = [name for name in possible if hints_at(name, "sale")]
    unnamed = [name for name in possible if name not in of_sale and _could_be_sales(name, table[name], spans[name])]
    longest = max(spans[of_sale + unnamed], default=0)
    scrapes = [name for name in unnamed if _is_scrape(sample, name, table[name], spans[name], longest)]
    columns |= dict.fromkeys([*scrapes, *(name for name in table if hints_at(name, "edit"))], OF_THE_RECORD)
    if likely := of_sale or [name for name in unnamed if name not in scrapes]:
        name = _likeliest(sample, table[likely])
        columns[name] = replace(columns[name], role="date")


def _likeliest(sample: Sample, days: pd.DataFrame) -> str:
    """Each gap would cost a row. Of listing, contract and closing the sale is the last, and a log has the hour too."""
    filled = days.notna().mean().round(1)
    lateness = days.rank(axis=1).mean().round(1)

    def merit(name: str) -> tuple[object, ...]:
        timed = sample.cells[name].str.extract(r"(\d:\d\d:\d\d)")[0].nunique() > _MOST_HOURS
        by_name = (not hints_at(name, "scrape"), filled[name], not hints_at(name, "paperwork"))
        return *by_name, not timed, lateness[name], days[name].nunique(), name

    return max(days.columns, key=merit)


def _could_be_sales(name: str, days: pd.Series, span: float) -> bool:
    past = days.median() <= asked_day("today") + 365
    if says_only(name, "date"):
        return past
    return past and days.notna().mean() > _UNNAMED_FILLED and span < 365 * _MOST_YEARS


def _is_scrape(sample: Sample, name: str, days: pd.Series, span: float, longest: float) -> bool:
    """A few weeks, which either stand beside years of other dates or go through the market an area at a time."""
    if span > _SCRAPE_DAYS:
        return False
    if hints_at(name, "scrape") or (longest > max(365, 8 * span) and span < _SCRAPE_DAYS / 2):
        return True
    if not 1 < days.nunique() < len(days) / 10:
        return False
    return any(_goes_by_day(sample.cells[other], days) for other in named(sample.columns, "category"))


def _goes_by_day(labels: pd.Series, days: pd.Series) -> bool:
    """Whether each day's rows have one label, which is not just the day's month or weekday."""
    chance = labels.value_counts(normalize=True).max()
    alike = labels.groupby(days).value_counts().groupby(level=0).max().sum() / days.notna().sum()
    if chance > 0.6 or alike - chance < _SAME_AREA * (1 - chance):
        return False
    dates = pd.to_datetime(days, unit="D").dt
    return all(labels.groupby(part).nunique().max() > 1 for part in (dates.month, dates.day_of_week))


def _refuse_unread(sample: Sample) -> None:
    """Training on a sale date taken for a label would quietly lose time, and validate on the future."""
    called_so = [name for name in sample.open_columns() if says_only(name, "sale", "date", "filler")]
    called_so = [name for name in called_so if hints_at(name, "sale") and not says_only(name, "sale", "filler")]
    if any(sample.columns[name].dates for name in called_so):
        return
    for name in called_so:
        cells = filled_sample(sample.cells[name])
        if (cells.str.contains(r"\d\d") & (cells.str.len() > 4)).any():
            problem = (
                f'Column "{name}" looks like the sale date, but its cells, such as "{cells.iloc[0][:40]}", '
                "are not all dates."
            )
            remedy = "Write them as 2024-01-31, or pass "
            raise InputError(problem, remedy, Option("role", f'"{name}=ignore"'), ".", column=name)


def _from_parts(sample: Sample) -> None:
    """A year of sale, with its month or quarter if there is one."""
    columns = sample.columns
    short = [name for name in sample.open_columns("number", "category") if not columns[name].dates]
    distinct = {name: filled_sample(sample.cells[name].drop_duplicates()) for name in short}
    short = [name for name in short if 0 < len(distinct[name]) < 400 and distinct[name].str.len().max() < 15]
    like_years = [name for name in short if distinct[name].str.contains(_LIKE_YEAR).mean() > 0.5]
    years = {name: pd.Series(date_part(sample.cells[name], "year")) for name in like_years}
    years = {name: each for name, each in years.items() if each.notna().mean() > 0.5}
    few = [name for name in short if name not in years and len(distinct[name]) <= 40]
    parts = {name: part for name in few if (part := _part_of_year(sample, name, distinct[name]))}
    year = sole(columns, "year")
    likely = [name for name in years if _is_sale_year(sample, name, years, parts)]
    if not year and likely:
        year = max(likely, key=lambda name: (hints_at(name, "sale"), years[name].mean()))
        columns[year] = Column("year")
    if not year and (given := named(columns, *DATE_PARTS)):
        problem = f'"{given[0]}" was given as part of the sale date, but no column holds its year.'
        raise InputError(problem, "Name it with ", Option("role", "COLUMN=year"), ".", column=given[0])
    if year and not named(columns, "month", "quarter"):
        beside = [name for name in parts if _adjacent(sample, name, year) or hints_at(name, "month", "quarter")]
        if beside:
            name = max(beside, key=lambda name: (hints_at(name, "sale"), parts[name] == "month"))
            columns[name] = Column(parts[name])


def _part_of_year(sample: Sample, name: str, distinct: pd.Series) -> str | None:
    """Numbers from 1 to 12 must be named as months, or be spread about evenly over all twelve."""
    named_so = says_only(name, "month", "quarter", "sale", "date", "filler") and hints_at(name, "month", "quarter")
    worded = not distinct.str.fullmatch(r"[\d.]+").any()
    quarters = len(distinct) <= 4 and worded and distinct.str.contains("[1-4]").all()
    if _of_another_event(sample, name) or not (named_so or quarters or len(distinct) in (12, 13)):
        return None
    part = "quarter" if quarters or (named_so and hints_at(name, "quarter")) else "month"
    months = pd.Series(date_part(filled_sample(sample.cells[name]), part))
    if months.notna().mean() < _NEARLY_ALL:
        return None
    shares = months.value_counts(normalize=True)
    even = shares.between(0.02, 0.2).all() and not hints_at(name, "count")
    return part if named_so or worded or even else None


def _is_sale_year(sample: Sample, name: str, years: dict[str, pd.Series], parts: dict[str, str]) -> bool:
    """Unless its name says so, something must set it apart from the year of building."""
    own = years[name]
    if _of_another_event(sample, name) or own.between(_FIRST_YEAR, date.today().year + 1).mean() < _NEARLY_ALL:
        return False
    if hints_at(name, "sale") and hints_at(name, "year", "date"):
        return True
    others = [each for other, each in years.items() if other != name]
    if own.max() - own.min() > _MOST_YEARS or any((own < each).mean() > 0.2 for each in others):
        return False
    if says_only(name, "year") and (others or any(hints_at(part, "month", "quarter") for part in parts)):
        return True
    return any(_adjacent(sample, name, part) and sample.follows_price(part) < 0.15 for part in parts)


def _adjacent(sample: Sample, first: str, second: str) -> bool:
    return abs(sample.cells.columns.get_loc(first) - sample.cells.columns.get_loc(second)) == 1
