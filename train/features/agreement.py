"""How well a listing's words match its photos, by an encoder that puts both in one space, as CLIP does."""

from dataclasses import replace

import numpy as np

from train.features.step import Lesson, Step
from train.homes import Homes


class Agreement(Step):
    def fit(self, homes: Homes, lesson: Lesson) -> None:
        pairs = ([f"photos/{text.split('/')[1]}", text] for text in homes.vectors if text.startswith("texts/"))
        self.pairs_ = [pair for pair in pairs if pair[0] in homes.vectors]

    def transform(self, homes: Homes) -> Homes:
        agreement = {}
        for photo_block, text_block in self.pairs_:
            if photo_block in homes.vectors and text_block in homes.vectors:
                photos, text = (homes.vectors[block].astype(np.float32) for block in (photo_block, text_block))
                agreement[f"agreement/{text_block}"] = ((photos * text).sum(axis=1) / np.linalg.norm(photos, axis=1))[
                    :, None
                ]
        return replace(homes, vectors=homes.vectors | agreement)

    def switch(self) -> str | None:
        return "embeddings.agreement" if self.pairs_ else None


def stored_blocks(name: str) -> list[str]:
    """The blocks of the store that a block is made from."""
    if not name.startswith("agreement/"):
        return [] if name.startswith("words/") else [name]
    return [f"photos/{name.split('/')[2]}", name.removeprefix("agreement/")]
