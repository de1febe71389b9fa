"""What the training tables settled for every later one, so that a row is read alike in any company."""

from dataclasses import dataclass

import pandas as pd

from train.homes import Arrays, is_empty
from train.state import Saved


@dataclass
class Conventions(Saved):
    bounds: dict[str, list[float]]
    """For each numeric column, the range outside which a value looks as if it came from another column."""
    wordless: list[str]
    """Those of them in which a word is no ordinary thing."""
    meridian: float | None
    """The longitude about which places lie, if they are in degrees."""
    constants: dict[str, float | str]
    """The one value of each column that taught nothing for having no other."""

    def unlike_constants(self, frame: pd.DataFrame) -> Arrays:
        """The rows that have another value, under the words of their flag."""
        flags = {}
        for name, constant in self.constants.items():
            if name in frame:
                cells = frame[name].to_numpy(dtype=object if isinstance(constant, str) else float)
                flags[f"{name} is new to the model"] = ~is_empty(cells) & (cells != constant)
        return flags
