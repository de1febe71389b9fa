"""Which phrases move a value. A ridge on TF-IDF imitates what the whole model makes of a text, encoders and all."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from train.features.vocabulary import Vocabulary, words_of
from train.numerics.ridge import RidgeProblem
from train.rows.homes import Arrays
from train.state import Saved

_FITTED_TEXTS = 20_000
_PENALTY = 0.3  # light, as what is imitated has no noise
_EACH_WAY = 3
_LEAST_EFFECT = 0.002  # on the learners' scale
_REACH = 2  # words on either side of the strongest
_LEAST_PULL = 0.3  # of the strongest word's effect, for its neighbour to join the phrase
_LEAST_LISTINGS = 5
_LEAST_SHARE = 0.005


@dataclass
class Phrases(Saved, tag="phrases"):
    weights: Arrays
    """For each text column, a weight for each term of its vocabulary."""

    @classmethod
    def of(cls, texts: Arrays, vocabularies: Mapping[str, Vocabulary], effects: np.ndarray) -> "Phrases":
        """`effects` are what each home's texts add to its value."""
        if not vocabularies:
            return cls({})
        rows = slice(None, None, 1 + len(effects) // _FITTED_TEXTS)
        parts = [vocabulary.tf_idf(texts[name][rows]) for name, vocabulary in vocabularies.items()]
        weights = RidgeProblem.of(sparse.hstack(parts, format="csr"), effects[rows]).solve(_PENALTY)[0]
        ends = np.cumsum([part.shape[1] for part in parts])
        return cls(dict(zip(vocabularies, np.split(weights.astype(np.float32), ends[:-1]), strict=True)))

    def in_texts(self, texts: Arrays, vocabularies: Mapping[str, Vocabulary], credence: Arrays) -> pd.DataFrame:
        """The strongest either way in each home's texts, indexed by its position: column, phrase and effect."""
        found = []
        for name, weights in self.weights.items():
            terms = vocabularies[name].terms
            x = vocabularies[name].tf_idf(texts[name])
            for row, (start, end) in enumerate(pairwise(x.indptr)):
                used = x.indices[start:end]
                sizes = credence[name][row] * x.data[start:end] * weights[used]
                effects = dict(zip((terms[term] for term in used), sizes.tolist(), strict=True))
                found += [(row, name, *pair) for pair in _strongest(words_of(texts[name][row]), effects)]
        table = pd.DataFrame(found, columns=["row", "column", "phrase", "effect"]).astype({"row": int, "effect": float})
        table = table.sort_values("effect", key=np.abs, ascending=False, kind="stable")
        table = table.groupby([table.row, table.effect > 0]).head(_EACH_WAY)
        return table.sort_values(["row", "effect"], ascending=[True, False]).set_index("row").rename_axis(None)

    def overall(self, texts: Arrays, vocabularies: Mapping[str, Vocabulary]) -> pd.DataFrame:
        """The terms that many of these texts use, with their usual effect: column, phrase, listings and effect."""
        found = [pd.DataFrame({"column": [], "phrase": [], "listings": [], "effect": []})]
        for name, weights in self.weights.items():
            x = vocabularies[name].tf_idf(texts[name])
            listings = np.bincount(x.indices, minlength=len(weights))
            effect = weights * x.sum(axis=0) / np.maximum(listings, 1)
            terms = {"column": name, "phrase": vocabularies[name].terms, "listings": listings, "effect": effect}
            found.append(pd.DataFrame(terms)[listings >= max(_LEAST_LISTINGS, _LEAST_SHARE * x.shape[0])])
        return pd.concat(found).astype({"listings": int})


def _strongest(words: list[str], effects: Mapping[str, float]) -> Iterator[tuple[str, float]]:
    """Runs of words that pull one way. A pair's effect is shared by its words, and a term's by its occurrences."""
    pairs = [f"{first} {second}" for first, second in pairwise(words)]
    counts = Counter(words + pairs)
    by_word = np.array([effects.get(word, 0) / counts[word] for word in words])
    by_pair = np.array([effects.get(pair, 0) / counts[pair] for pair in pairs])
    by_word[1:] += by_pair / 2
    by_word[:-1] += by_pair / 2
    phrases: dict[str, float] = defaultdict(float)
    for sign in (1, -1):
        pulls = sign * by_word
        for _ in range(_EACH_WAY):
            if not len(pulls) or pulls.max() <= 0:
                break
            peak = int(pulls.argmax())
            joins = pulls >= _LEAST_PULL * pulls[peak]
            start = peak - int(np.cumprod(joins[:peak][::-1][:_REACH]).sum())
            end = peak + 1 + int(np.cumprod(joins[peak + 1 :][:_REACH]).sum())
            phrase = words[start:end]
            for at in (at for at, word in enumerate(words) if word == phrase[0]):
                if words[at : at + len(phrase)] == phrase:
                    phrases[" ".join(phrase)] += sign * pulls[at : at + len(phrase)].sum()
                    pulls[at : at + len(phrase)] = 0
    return ((phrase, effect) for phrase, effect in phrases.items() if abs(effect) >= _LEAST_EFFECT)
