"""Each text column as TF-IDF, reduced to a block like an embedding's. It needs no store."""

import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from train.config.schema import WordsSettings
from train.features.step import UnsupervisedStep
from train.rows.blocks import WORDS, BlockKey
from train.rows.homes import Arrays, Homes

_WORD = re.compile(r"[一-鿿]|[^\W_]+")
_PAIRED_WORDS = 30  # in a longer text, pairs of words are mostly noise
_FITTED_ROWS = 30_000


def _terms(text: str) -> list[str]:
    words = _WORD.findall(text.lower())
    return words + [f"{first} {second}" for first, second in pairwise(words)] if len(words) <= _PAIRED_WORDS else words


class Words(UnsupervisedStep, tag="words"):
    switch = "words.enabled"
    settings: WordsSettings
    terms_: dict[str, list[str]]
    """For each text column. The next two have an entry for each term."""
    rarities_: Arrays
    axes_: Arrays
    """Terms x components."""

    def __init__(self, settings: WordsSettings) -> None:
        self.settings = settings

    @property
    def active(self) -> bool:
        return bool(self.axes_)

    def fit(self, homes: Homes) -> None:
        from sklearn.utils.extmath import randomized_svd

        self.terms_ = {}
        self.rarities_ = {}
        self.axes_ = {}
        for name, texts in homes.texts.items():
            texts = texts[:: 1 + len(texts) // _FITTED_ROWS]
            counts = Counter(term for text in texts.tolist() for term in dict.fromkeys(_terms(text)))
            common = {term: seen for term, seen in counts.most_common(self.settings.terms) if seen > 1}
            if len(common) > 1:
                self.terms_[name] = list(common)
                self.rarities_[name] = 1 + np.log(len(texts) / np.array(list(common.values())))
                weights = self._tf_idf(name, texts).astype(np.float32)
                components = min(self.settings.components, *weights.shape)
                self.axes_[name] = randomized_svd(weights, components, n_iter=2, random_state=0)[2].T.astype(np.float16)

    def transform(self, homes: Homes) -> Homes:
        blocks = {}
        for name in self.axes_.keys() & homes.texts.keys():
            rows, texts = pd.factorize(homes.texts[name])
            block = (self._tf_idf(name, texts) @ self.axes_[name].astype(float)).astype(np.float32)[rows]
            block[homes.texts[name] == ""] = np.nan
            blocks[BlockKey.of(WORDS, "tf-idf", name)] = block
        return replace(homes, vectors=homes.vectors | dict(sorted(blocks.items())), texts={})

    def _tf_idf(self, name: str, texts: np.ndarray) -> Any:
        number = {term: at for at, term in enumerate(self.terms_[name])}
        found = [[number[term] for term in _terms(text) if term in number] for text in texts.tolist()]
        rows = np.repeat(np.arange(len(found)), [len(terms) for terms in found])
        columns = np.fromiter((term for terms in found for term in terms), dtype=int, count=len(rows))
        weights = sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=(len(found), len(number)))
        weights.data = (1 + np.log(weights.data)) * self.rarities_[name][weights.indices]
        weights.data /= np.repeat(np.sqrt(weights.power(2).sum(axis=1)), np.diff(weights.indptr))
        return weights
