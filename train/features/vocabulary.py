"""The words and pairs of words that one text column uses, and texts as TF-IDF over them."""

import re
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from train.state import Saved

_WORD = re.compile(r"[一-鿿]|[^\W_]+")
_FITTED_TEXTS = 30_000
_LEAST_TEXTS = 2
PASSAGE_WORDS = 16


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def passage_counts(marked: list[bool]) -> np.ndarray:
    """How many words are marked in each run of `PASSAGE_WORDS`, or in the whole of a shorter text."""
    counts = np.cumsum([0, *marked])
    length = min(PASSAGE_WORDS, len(marked))
    return counts[length:] - counts[: len(counts) - length]


@dataclass
class Vocabulary(Saved, tag="vocabulary"):
    terms: list[str]
    """The commonest first."""
    rarities: np.ndarray
    paired_words: int | None = None
    """Format 1 paired the words of no longer text than this."""

    @classmethod
    def of(cls, texts: np.ndarray, most: int) -> "Vocabulary | None":
        """None unless some words stand in several texts. A text that repeats counts once."""
        from sklearn.feature_extraction.text import CountVectorizer

        distinct = list(dict.fromkeys(texts))
        sample = distinct[:: 1 + len(distinct) // _FITTED_TEXTS]
        counter = CountVectorizer(analyzer=_terms, binary=True, min_df=_LEAST_TEXTS)
        try:
            counts = np.ravel(counter.fit_transform(sample).sum(axis=0))
        except ValueError:
            return None
        order = np.argsort(-counts, kind="stable")[:most]
        if len(order) < 2:
            return None
        return cls(counter.get_feature_names_out()[order].tolist(), 1 + np.log(len(sample) / counts[order]))

    def tf_idf(self, texts: np.ndarray) -> sparse.csr_array:
        """Texts x terms. A row has length 1, unless it is empty."""
        distinct = {text: at for at, text in enumerate(dict.fromkeys(texts))}
        return sparse.csr_array(self._vectorizer.transform(list(distinct)))[[distinct[text] for text in texts]]

    def known_shares(self, texts: np.ndarray) -> np.ndarray:
        """Texts x 2: the share of known words in the whole, and in its strangest passage. Numbers are left aside."""
        shares = dict.fromkeys(texts, (1.0, 1.0))
        terms = self._vectorizer.vocabulary_
        for text in shares:
            if known := [word in terms for word in words_of(text) if not word.isdigit()]:
                shares[text] = (sum(known) / len(known), passage_counts(known).min() / min(len(known), PASSAGE_WORDS))
        return np.array([shares[text] for text in texts])

    @cached_property
    def _vectorizer(self) -> Any:
        from sklearn.feature_extraction.text import TfidfVectorizer

        analyzer = partial(_terms, paired_words=self.paired_words)
        vectorizer = TfidfVectorizer(analyzer=analyzer, sublinear_tf=True, vocabulary=self.terms)
        vectorizer.idf_ = self.rarities
        return vectorizer


def _terms(text: str, paired_words: int | None = None) -> list[str]:
    words = words_of(text)
    if paired_words and len(words) > paired_words:
        return words
    return words + [f"{first} {second}" for first, second in pairwise(words)]
