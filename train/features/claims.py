"""Claims that a model cannot learn to weigh from its sales: damage, which is too rare, and praise, which is free."""

import re
import tomllib
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from train.features.vocabulary import passage_counts, words_of
from train.rows.homes import Homes, any_of

_EDGE = r"[^\pL\pN]"


@cache
def _patterns() -> dict[str, str]:
    lists = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name: f"(?:{'|'.join(patterns)})" for name, patterns in lists.items()}


def states_damage(homes: Homes) -> np.ndarray:
    """Unless the same clause denies it."""
    statement = rf"(?:^|{_EDGE}){_patterns()['damage']}(?:{_EDGE}|$)"
    denied = rf"(?:^|{_EDGE}){_patterns()['denials']}(?: [\pL\pN'’-]+){{0,3}} {_patterns()['damage']}"
    found = []
    for texts in homes.texts.values():
        lower = pc.utf8_lower(pa.array(texts, pa.large_string()))
        rows = pc.match_substring_regex(lower, statement).to_numpy(zero_copy_only=False)
        if rows.any():
            undenied = pc.replace_substring_regex(lower.filter(rows), denied, " ")
            rows[rows] = pc.match_substring_regex(undenied, statement)
        found.append(rows)
    return any_of(found, len(homes))


def thickest_praise(texts: np.ndarray) -> np.ndarray:
    """For each text, the most words of praise in any passage."""
    words = {text: words_of(text) for text in set(texts)}
    praise = set(filter(re.compile(_patterns()["praise"]).match, set().union(*words.values())))
    most = {text: passage_counts([word in praise for word in each]).max() for text, each in words.items()}
    return np.array([most[text] for text in texts], dtype=float)
