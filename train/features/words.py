"""Each text column as TF-IDF, reduced to a block like an embedding's. It needs no store."""

import re
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from train.config.schema import WordsSettings
from train.features.step import UnsupervisedStep
from train.rows.blocks import WORDS, BlockKey
from train.rows.homes import Arrays, Homes

_WORD = re.compile(r"[一-鿿]|[^\W_]+")
_PAIRED_WORDS = 30  # in a longer text, pairs of words are mostly noise
_FITTED_ROWS = 30_000


def _terms(text: str) -> list[str]:
    words = _WORD.findall(text.lower())
    if len(words) > _PAIRED_WORDS:
        return words
    return words + [f"{first} {second}" for first, second in pairwise(words)]


def _vectorizer(**options: Any) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(analyzer=_terms, sublinear_tf=True, smooth_idf=False, **options)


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
            vectorizer = _vectorizer(min_df=2, max_features=self.settings.terms)
            try:
                weights = vectorizer.fit_transform(texts[:: 1 + len(texts) // _FITTED_ROWS])  # texts x terms
            except ValueError:  # no word stands in two texts
                continue
            if weights.shape[1] > 1:
                components = min(self.settings.components, *weights.shape)
                axes = randomized_svd(weights.astype(np.float32), components, n_iter=2, random_state=0)[2]
                self.terms_[name] = vectorizer.get_feature_names_out().tolist()
                self.rarities_[name] = vectorizer.idf_
                self.axes_[name] = axes.T.astype(np.float16)

    def transform(self, homes: Homes) -> Homes:
        blocks = {}
        for name in self.axes_.keys() & homes.texts.keys():
            rows, texts = pd.factorize(homes.texts[name])
            block = (self._tf_idf(name, texts) @ self.axes_[name].astype(float)).astype(np.float32)[rows]
            block[homes.texts[name] == ""] = np.nan
            blocks[BlockKey.of(WORDS, "tf-idf", name)] = block
        return replace(homes, vectors=homes.vectors | dict(sorted(blocks.items())), texts={})

    def _tf_idf(self, name: str, texts: np.ndarray) -> Any:
        vectorizer = _vectorizer(vocabulary=self.terms_[name])
        vectorizer.idf_ = self.rarities_[name]
        return vectorizer.transform(texts)
