"""The kernel's terms, and the values from which they are learned. A prior holds each near its start."""

from dataclasses import dataclass

import numpy as np

from train.learners.gp.kernel import Kernel, Look, Matern, Points

_PLACE_AND_TIME = 3  # the first coordinates; the rest are attributes
_ATTRIBUTE_DISTANCE = 0.7  # between two homes that differ by a standard deviation in every attribute


@dataclass(frozen=True)
class _Term:
    """Length scales, where 0 leaves that out, and a variance as a share of the target's."""

    streets: float = 0
    years: float = 0
    attribute_rate: float = 0
    variance: float = 0.08
    smooth: bool = False


_BROAD = _Term(streets=20, years=20, attribute_rate=1, variance=0.3, smooth=True)
_STREET = _Term(streets=1)
_ALIKE_NEIGHBOURS = _Term(streets=2, years=30, attribute_rate=2)
_ALIKE_ANYWHERE = _Term(attribute_rate=1.5)
_LOCAL_MARKET = _Term(streets=10, years=2, attribute_rate=0.5)
# Variances. A local process starts from the residuals of a ridge, of which less is linear and more is noise.
_EXACT_LINEAR = 0.3
_LOCAL_LINEAR = 0.1
_EXACT_NOISE = 0.1
_LOCAL_NOISE = 0.3
_EMBEDDING = 0.1
_LEVELS = 0.04
_LOOK = (0.03, 0.08)  # anywhere, and within an area
_LOOK_STREETS = 5


def starting_kernel(points: Points, street: float | None, looks: list[int], *, dated: bool, exact: bool) -> Kernel:
    """`street` is a short distance in this market, in kilometres, or None where there are no places.

    `looks` are those of the points' vectors that say how a home looks.
    """
    attributes = points.coordinates.shape[1] - _PLACE_AND_TIME
    terms = [_BROAD]
    if street:
        terms += [_STREET, _ALIKE_NEIGHBOURS]
    if exact and attributes:
        terms.append(_ALIKE_ANYWHERE)
    if dated:
        terms.append(_LOCAL_MARKET)

    def matern(term: _Term) -> Matern:
        place = 1 / (term.streets * street) if term.streets and street else 0
        time = 1 / term.years if term.years and dated else 0
        attribute = _ATTRIBUTE_DISTANCE / np.sqrt(max(attributes, 1)) * term.attribute_rate
        rates = np.array([place, place, time, *[attribute] * attributes])
        columns = np.flatnonzero(rates)
        return Matern(columns, np.log(rates[columns]), term.smooth)

    embeddings = len(points.vectors) - 1
    variances = [
        *(term.variance for term in terms),
        _EXACT_LINEAR if exact else _LOCAL_LINEAR,
        *[_EMBEDDING / max(embeddings, 1) ** 0.5] * embeddings,
        *[_LEVELS] * len(points.levels),
        *(_LOOK if looks else ()),
        _EXACT_NOISE if exact else _LOCAL_NOISE,
    ]
    look = Look(looks, street and _LOOK_STREETS * street) if looks else None
    return Kernel([matern(term) for term in terms], np.log(variances), look)
