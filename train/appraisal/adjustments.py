"""What each difference between a home and a comparable is worth to the model.

The home is valued with one of the comparable's facts in place of its own. So one difference is worth the same share
of every comparable's price, and the model is never asked for the comparable itself, whose price it has learned.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from train.appraisal.minor_columns import OTHER_COLUMNS
from train.appraisal.parts import EARLIER_SALE, LOCATION, MARKET, Input, Part, mixed
from train.appraisal.rare_traits import RareTrait
from train.appraisal.reasons import Reasons, Valuing, in_chunks
from train.appraisal.training_sales import TrainingSales
from train.rows.homes import Homes

_OWN_LINES = 9
_DIGITS = 9  # beyond which two values of one home differ by rounding


@dataclass(frozen=True)
class Adjuster:
    sales: TrainingSales
    reasons: Reasons
    value: Valuing
    lines: dict[str, Part]
    """The location, the reasons that matter most or are rare and dear, and the other columns as one."""
    unadjusted: list[str]

    @classmethod
    def of(
        cls,
        sales: TrainingSales,
        reasons: Reasons,
        strengths: Mapping[str, float],
        traits: list[RareTrait],
        value: Valuing,
    ) -> "Adjuster":
        def is_held(each: Input) -> bool:
            return not each.key or each.key in sales.numbers or each.key in sales.labels

        parts = {name: part for name, part in reasons.joined().items() if name not in (MARKET, EARLIER_SALE)}
        unadjusted = [name for name, part in parts.items() if part.is_media and name not in sales.effects]
        parts = {name: part for name, part in parts.items() if not part.is_media}
        unadjusted += [each.key for part in parts.values() for each in part.inputs if not is_held(each)]
        held = {name: Part(inputs) for name, part in parts.items() if (inputs := list(filter(is_held, part.inputs)))}

        columns = [name for name in held if name not in (LOCATION, OTHER_COLUMNS)]
        columns.sort(key=lambda name: -sum(strengths[part] for part in reasons.groups[name]))
        rare = {trait.column for trait in traits}
        own = [name for at, name in enumerate(columns) if at < _OWN_LINES or rare.intersection(held[name].columns)]
        lines = {name: held.pop(name) for name in (LOCATION, *own) if name in held}
        if held:
            lines[OTHER_COLUMNS] = Part([each for part in held.values() for each in part.inputs])
        return cls(sales, reasons, value, lines, unadjusted)

    def effects(self, homes: Homes, rows: np.ndarray, sales: np.ndarray) -> dict[str, np.ndarray]:
        """For each line, photos and text, what to add to each of `sales` for the home in `rows`, which are sorted.

        They are on the learners' scale.
        """
        if EARLIER_SALE in self.reasons.parts:  # a known price would damp the effect of every fact
            homes = mixed(homes, {EARLIER_SALE: self.reasons.parts[EARLIER_SALE]}, {})
        effects = np.zeros((len(rows), len(self.lines)))
        if self.lines and len(rows):
            for chunk in in_chunks(homes, len(self.lines) * np.bincount(rows).max()):
                pairs = slice(*np.searchsorted(rows, [chunk.start, chunk.stop]))
                if len(rows[pairs]):
                    effects[pairs] = self._of_lines(homes, rows[pairs], sales[pairs])
        by_line = dict(zip(self.lines, effects.round(_DIGITS).T, strict=True))
        own = self.reasons.media_effects(homes, self.value) if self.sales.effects else {}
        media = {name: own[name][rows] - theirs[sales] for name, theirs in self.sales.effects.items()}
        last = {name: by_line.pop(name) for name in [OTHER_COLUMNS] if name in by_line}
        return by_line | media | last

    def _of_lines(self, homes: Homes, rows: np.ndarray, sales: np.ndarray) -> np.ndarray:
        """Pairs x lines."""
        mine = homes.take(rows)
        theirs = self.sales.homes(sales)
        pairs, lines = np.nonzero(np.column_stack([part.differs(mine, theirs) for part in self.lines.values()]))
        # Each home is also valued as it is, in the same call.
        _, unchanged, home_of_pair = np.unique(rows, return_index=True, return_inverse=True)
        valued = np.concatenate([unchanged, pairs])
        changed = np.concatenate([np.full(len(unchanged), -1), lines])
        own = {name: changed != at for at, name in enumerate(self.lines)}
        values = self.value(mixed(mine.take(valued), self.lines, own, theirs.take(valued)))
        effects = np.zeros((len(rows), len(self.lines)))
        effects[pairs, lines] = values[home_of_pair[pairs]] - values[len(unchanged) :]
        return effects
