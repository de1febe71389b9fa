"""Whether listings are written in English, which is all that most text encoders read well."""

import heapq
from collections.abc import Mapping

_SAMPLED_TEXTS = 200
_CHARACTERS_A_TEXT = 300
# Alone, half of all English titles are taken for another language. Joined into passages this long, few are.
_PASSAGE = 1_000


def mostly_english(texts: Mapping[str, str]) -> bool:
    """`texts` are by digest, so their order is of no account. Less than one passage is taken for English."""
    sample = " ".join(texts[digest][:_CHARACTERS_A_TEXT] for digest in heapq.nsmallest(_SAMPLED_TEXTS, texts))
    if len(sample) < _PASSAGE:
        return True
    from chardet import detect

    passages = [sample[start : start + _PASSAGE] for start in range(0, len(sample) - _PASSAGE + 1, _PASSAGE)]
    english = sum(detect(passage.encode())["language"] == "en" for passage in passages)
    return english >= len(passages) / 2
