"""Which columns say where a home stands."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from shared.errors import InputError, Option
from shared.tables.kinds import POINTS
from shared.tables.names import hints_at, says_only
from shared.tables.points import read_points, says_order
from shared.tables.roles import LONGITUDE_FIRST, PLACE_ROLES, Column, named, sole
from train.numerics.geography import towns
from train.roles.sample import Sample

_MOST_AXES = 12
_LEAST_FILLED = 0.3
_MOST_STRETCH = 8  # of a market along one axis, against the other
_FAR = 4  # interquartile ranges from zero, where amounts and distances never all lie
_LEAST_METRES = 5_000
_LEAST_DEGREES = 5  # nearer to 0, 0 is the sea
_TOWN_DEGREES = 2  # a pair that spreads further needs more evidence
_INHABITED = (-56, 72)  # latitudes
_TOWN_KM = 25
_LEAST_Z = 4
_LEAST_DISTINCT = 30


@dataclass(frozen=True)
class _Candidate:
    roles: dict[str, Column]
    points: pd.DataFrame
    """Rows x 2, in either order."""
    named: bool

    @property
    def merit(self) -> tuple[bool, bool, float, bool, float]:
        """The home's own point differs from row to row, as its district's does not."""
        known = self.points.dropna()
        distinct = len(known.drop_duplicates())
        own = distinct > 0.01 * len(self.points) + 30
        return own, _in_degrees(known), round(np.log2(distinct + 1)), self.named, -_stretch(known)


def find_place(sample: Sample) -> None:
    columns = sample.columns
    if name := sole(columns, "place"):
        if len(named(columns, *PLACE_ROLES)) > 1:
            raise InputError("Both a place and a latitude or longitude were given as roles.", "Give one or the other.")
        columns[name] = replace(_one_cell(sample, name), given=True)
        return
    given = named(columns, *PLACE_ROLES)
    if len(given) == 2:
        return
    candidates = [each for each in _candidates(sample, given) if set(given) <= each.roles.keys()]
    if not candidates and given:
        lacking = "longitude" if sole(columns, "latitude") else "latitude"
        problem = f'"{given[0]}" is half a place: no column holds its {lacking}.'
        raise InputError(problem, "Name it with ", Option("role", f"COLUMN={lacking}"), ".", column=given[0])
    if candidates:
        best = max(candidates, key=lambda each: each.merit)
        columns |= {name: column for name, column in best.roles.items() if name not in given}


def _candidates(sample: Sample, given: list[str]) -> list[_Candidate]:
    found = []
    for name in sample.open_columns("ignore"):
        if sample.columns[name].reason == POINTS:
            points = pd.DataFrame(read_points(sample.cells[name]))
            found.append(_Candidate({name: _one_cell(sample, name)}, points, named=False))
    axes = [name for name in [*given, *sample.open_numbers()] if _side(sample, name) or _could_be_axis(sample, name)]
    axes = sorted(axes, key=lambda name: (not _side(sample, name), -_distance_from_zero(sample.numbers(name))))
    for pair in combinations(axes[:_MOST_AXES], 2):
        sides = [_side(sample, name) for name in pair]
        points = pd.DataFrame({name: _axis(sample, name) for name in pair})
        named_so = sorted(sides) == ["latitude", "longitude"]
        spelled_out = named_so and all(name in given or hints_at(name, "latitude", "longitude") for name in pair)
        if (sides[0] and sides[0] == sides[1]) or not _pairs_up(points, loosely=spelled_out):
            continue
        if spelled_out or _behaves_as_map(sample, points.dropna(), named_so):
            swapped = sides[0] == "longitude" or sides[1] == "latitude"
            # X is the longitude in most countries and not in all, and some registers have even the full names swapped.
            polar = not _INHABITED[0] < points.median().iloc[int(swapped)] < _INHABITED[1]
            if (polar or not spelled_out) and _in_degrees(points):
                swapped = _longitude_first(points.median().to_numpy(), by_default=swapped)
            latitude, longitude = pair[::-1] if swapped else pair
            found.append(_Candidate({latitude: Column("latitude"), longitude: Column("longitude")}, points, named_so))
    return found


def _one_cell(sample: Sample, name: str) -> Column:
    points = pd.DataFrame(read_points(sample.cells[name])).dropna()
    open_order = len(points) and _in_degrees(points) and not says_order(sample.cells[name])
    swapped = open_order and _longitude_first(points.median().to_numpy(), by_default=False)
    return Column("place", unit=LONGITUDE_FIRST if swapped else None)


def _side(sample: Sample, name: str) -> str:
    if sample.columns[name].role in PLACE_ROLES:
        return sample.columns[name].role
    for side, grid in (("latitude", "north"), ("longitude", "east")):
        if hints_at(name, side, grid) and (_could_be_axis(sample, name) or says_only(name, side, "area_name")):
            return side
    return ""


def _axis(sample: Sample, name: str) -> pd.Series:
    return sample.numbers(name).where(sample.numbers(name) != 0)


def _could_be_axis(sample: Sample, name: str) -> bool:
    values = _axis(sample, name).dropna()
    if len(values) < max(_LEAST_FILLED * len(sample.cells), 2) or values.nunique() < 3:
        return False
    if values.abs().median() > _LEAST_METRES:
        return bool((values % 10 != 0).mean() > 0.5)
    return bool(values.abs().median() <= 360 and ((100 * values).round(6) % 1 != 0).mean() > 0.5)


def _spread(values: pd.Series) -> float:
    return float(values.quantile(0.75) - values.quantile(0.25))


def _distance_from_zero(values: pd.Series) -> float:
    return abs(values.median()) / (_spread(values) or np.inf) if values.notna().any() else 0.0


def _in_degrees(points: pd.DataFrame) -> bool:
    sizes = points.abs().median()
    return bool(sizes.min() <= 90 and sizes.max() <= 360)


def _pairs_up(points: pd.DataFrame, *, loosely: bool) -> bool:
    """The two halves of a place are known on the same rows, and about as finely."""
    known = points.dropna()
    if known.empty or (loosely and len(known) < _LEAST_DISTINCT):
        return loosely and not known.empty
    distinct = known.nunique()
    one_scale = _in_degrees(known) or known.abs().median().min() > 360
    if loosely:
        return one_scale and distinct.min() > distinct.max() / 30
    return one_scale and len(known) > 0.9 * points.count().max() and distinct.min() > distinct.max() / 10


def _behaves_as_map(sample: Sample, points: pd.DataFrame, named_so: bool) -> bool:
    if _stretch(points) > _MOST_STRETCH:
        return False
    if named_so:
        return True
    far = [_distance_from_zero(values) > _FAR for _, values in points.items()]
    if not _in_degrees(points):
        return all(far) and all(sample.follows_price(name) < 0.7 for name in points) and _prices_cluster(sample, points)
    if not any(far) or points.abs().median().max() < _LEAST_DEGREES:
        return False
    if _widths(points).max() < _TOWN_DEGREES:
        return all(far) or _near_towns(points)
    return _prices_cluster(sample, points) and _near_towns(points)


def _widths(points: pd.DataFrame) -> pd.Series:
    return points.quantile(0.95) - points.quantile(0.05)


def _stretch(points: pd.DataFrame) -> float:
    widths = _widths(points)
    return float(widths.max() / widths.min()) if widths.min() > 0 else np.inf


def _prices_cluster(sample: Sample, points: pd.DataFrame) -> bool:
    """Whether nearest neighbours have like prices, beyond what slopes along the numbers explain."""
    from scipy.spatial import KDTree

    points = points.drop_duplicates()
    if len(points) < _LEAST_DISTINCT:
        return False
    slopes = sorted(sample.open_numbers(), key=sample.follows_price)[-_MOST_AXES:]
    numbers = pd.DataFrame({name: sample.numbers(name) for name in [*slopes, *points]}).loc[points.index]
    ranks = np.column_stack([numbers.rank(pct=True).fillna(0.5), np.ones(len(points))])  # rows x (numbers + 1)
    prices = sample.price_ranks[points.index].to_numpy()
    errors = prices - ranks @ np.linalg.lstsq(ranks, prices)[0]
    nearest = KDTree(points).query(points, 6)[1][:, 1:]  # rows x 5
    products = errors * errors[nearest].mean(axis=1)
    return bool(products.mean() > _LEAST_Z * products.std() * np.sqrt(2 / len(points)))


def _near_towns(points: pd.DataFrame) -> bool:
    some = points.to_numpy()[:: 1 + len(points) // 20]
    return any(np.median([_people_near(point[::order]) for point in some]) > 1_000 for order in (1, -1))


def _longitude_first(centre: np.ndarray, *, by_default: bool) -> bool:
    """Homes stand where people live. A latitude beyond 90 stands nowhere."""
    if np.abs(centre).max() > 90:
        return bool(abs(centre[0]) > 90)
    as_written = _people_near(centre)
    swapped = _people_near(centre[::-1])
    if max(as_written, swapped) < 10 * min(as_written, swapped):
        return by_default
    return swapped > as_written


def _people_near(place: np.ndarray) -> float:
    if abs(place[0]) > 90:
        return 0.0
    known = towns()
    return float(known.people @ np.exp(-known.kilometres_from(place) / _TOWN_KM))
