"""How well a listing's words match its photos, by an encoder that puts both in one space, as CLIP does."""

from dataclasses import replace

import numpy as np

from train.features.step import UnsupervisedStep
from train.rows.blocks import AGREEMENT, TEXTS, BlockKey
from train.rows.homes import Homes


class Agreement(UnsupervisedStep, tag="agreement"):
    switch = "embeddings.agreement"
    blocks_: list[BlockKey]

    @property
    def active(self) -> bool:
        return bool(self.blocks_)

    def fit(self, homes: Homes) -> None:
        blocks = [BlockKey.of(AGREEMENT, block) for block in homes.vectors if block.kind == TEXTS]
        self.blocks_ = [block for block in blocks if homes.vectors.keys() >= set(block.sources)]

    def transform(self, homes: Homes) -> Homes:
        agreement = {}
        for block in self.blocks_:
            if homes.vectors.keys() >= set(block.sources):  # a model is given only those that it kept
                photos, text = (homes.vectors[source].astype(np.float32) for source in block.sources)
                cosines = (photos * text).sum(axis=1) / np.linalg.norm(photos, axis=1)
                agreement[block] = cosines[:, None]
        return replace(homes, vectors=homes.vectors | agreement)
