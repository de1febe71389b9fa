"""One home's value through the time that the training sales cover."""

from dataclasses import replace

import numpy as np

from shared.tables.dates import asked_day
from train.model.model import Asked, Model
from train.rows.homes import Subjects
from train.serve.schemas import DatedValue

_DATES = 25


def values_over_time(model: Model, subject: Subjects, asked: Asked) -> list[DatedValue]:
    """At even steps from the first training sale to the last, or to the date of the value if that is later."""
    calendar = model.calendar
    first = calendar.sales.earliest_
    last = calendar.sales.latest_
    if first is None or last is None or first == last:
        return []
    own = asked_day(asked.as_of) if asked.as_of else calendar.days(subject.homes)[0]
    days = np.unique(np.linspace(first, max(last, own), _DATES).round())
    dated = [calendar.at(subject.homes, day) for day in days]
    copies = subject.take(np.zeros(len(days), dtype=int))
    numbers = {name: np.concatenate([home.numbers[name] for home in dated]) for name in subject.homes.numbers}
    copies = replace(copies, homes=copies.homes.with_numbers(numbers).on_days(days))
    found = model.appraise_subjects(copies, Asked(coverage=asked.coverage))
    return [
        DatedValue(date=found.as_of[at], value=found.value[at], low=found.low[at], high=found.high[at])
        for at in np.flatnonzero(np.isfinite(found.value))
    ]
