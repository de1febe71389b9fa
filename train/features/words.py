"""Each text column as TF-IDF, in two blocks like an embedding's. It needs no store.

One block is a ridge's reading of every term, as the rare ones tell most. A term may weigh otherwise in a dear home than
in a cheap one, as "to renovate" does. The other block holds the leading components.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from train.config.schema import WordsSettings
from train.features.baseline import baseline_value, clipped_residuals
from train.features.step import Step, Target
from train.features.vocabulary import Vocabulary
from train.numerics.ridge import RidgeProblem, out_of_fold
from train.rows.blocks import TEXTS, WORDS, BlockKey
from train.rows.homes import Arrays, Blocks, Homes

_COMPONENT_TERMS = 8_000
_COMPONENT_ROWS = 30_000
_SLOPE_SCALE = 0.6  # so that a slope is penalised more than a weight
_STRANGEST = 0.01  # so many of the training texts have fewer known words than is usual
_LEEWAY = 0.75  # a new text has fewer known words than one that helped to make the vocabulary


class Words(Step, tag="words"):
    switch = "words.enabled"
    settings: WordsSettings
    vocabularies_: dict[str, Vocabulary]
    """For each text column, as are the rest."""
    axes_: Arrays
    """The commonest terms x components."""
    weights_: Arrays
    """For each term, then for its slope with the baseline's value, and last the intercept."""
    least_known_: dict[str, float]
    """A text with this share of known words counts in full, and one with half that share for nothing."""

    def __init__(self, settings: WordsSettings) -> None:
        self.settings = settings

    @property
    def active(self) -> bool:
        return bool(self.vocabularies_)

    def fit_transform(self, homes: Homes, target: Target) -> Homes:
        from sklearn.utils.extmath import randomized_svd

        self.vocabularies_ = {}
        self.axes_ = {}
        self.weights_ = {}
        self.least_known_ = {}
        # With a mean of 0 in each fold, no fold's intercept tells of the rows that it left out.
        residuals = clipped_residuals(homes, target)
        residuals -= pd.Series(residuals).groupby(target.folds).transform("mean").to_numpy()
        for name, texts in homes.texts.items():
            vocabulary = Vocabulary.of(texts, self.settings.terms)
            if vocabulary is None:
                continue
            x = vocabulary.tf_idf(texts)  # texts x terms
            common = x[:: 1 + len(texts) // _COMPONENT_ROWS, :_COMPONENT_TERMS].astype(np.float32)
            axes = randomized_svd(common, min(self.settings.components, *common.shape), n_iter=2, random_state=0)[2]
            sloped = _with_slopes(x, homes)
            ridge = RidgeProblem.of(sloped, residuals)
            alpha = ridge.best_alpha()
            known = vocabulary.known_shares(texts)[:, 1]
            self.vocabularies_[name] = vocabulary
            self.axes_[name] = axes.T.astype(np.float16)
            self.weights_[name] = np.append(*ridge.solve(alpha))
            self.least_known_[name] = _LEEWAY * float(np.quantile(known, _STRANGEST))
            homes = self._with_blocks(homes, name, x, out_of_fold(sloped, residuals, target.folds, alpha))
        return homes

    def transform(self, homes: Homes) -> Homes:
        for name in [name for name in self.vocabularies_ if name in homes.texts]:
            x = self.vocabularies_[name].tf_idf(homes.texts[name])
            reading = None
            if (weights := self.weights_.get(name)) is not None:
                reading = _with_slopes(x, homes) @ weights[:-1] + weights[-1]
            homes = self._with_blocks(homes, name, x, reading)
            if least := self.least_known_.get(name):
                # TF-IDF passes over a stretch of nonsense, which throws an encoder off.
                known = self.vocabularies_[name].known_shares(homes.texts[name])
                whole, passage = np.clip(2 * known / least - 1, 0, 1).T
                credence = {BlockKey.of(WORDS, name): whole, BlockKey.of(TEXTS, name): passage}
                homes = replace(homes, credence=homes.credence | credence)
        return homes

    def _with_blocks(self, homes: Homes, name: str, x: sparse.csr_array, reading: np.ndarray | None) -> Homes:
        axes = self.axes_[name]
        used = np.unique(x.indices[x.indices < len(axes)])  # few of them, where the homes are few
        blocks: Blocks = {BlockKey.of(WORDS, "tf-idf", name): x[:, used] @ axes[used].astype(float)}
        if reading is not None:
            blocks[BlockKey.of(WORDS, "all terms", name)] = reading[:, None]
        filled = homes.texts[name][:, None] != ""
        blocks = {block: np.where(filled, values, np.nan).astype(np.float32) for block, values in blocks.items()}
        return replace(homes, vectors=homes.vectors | blocks)


def _with_slopes(x: sparse.csr_array, homes: Homes) -> sparse.csr_array:
    """Texts x twice the terms."""
    return sparse.hstack([x, x * (_SLOPE_SCALE * baseline_value(homes))[:, None]], format="csr")
