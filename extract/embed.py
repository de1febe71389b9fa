"""Vectors straight from photos or texts, through the same pipeline as the command and with no store."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from extract.encoders.choice import choose_encoders
from extract.inference.batch import EncodedBatch
from extract.inference.engine import Engine, Hardware
from extract.inference.photos import PhotoPipeline
from extract.inference.texts import TextPipeline
from shared.cli.output import silent
from shared.errors import InputError
from shared.photos import UnreadablePhoto, read_photo
from shared.store.reader import Store
from shared.store.texts import prepared_text


class Embedder:
    """One encoder, loaded once. `encoder` is whatever --encoders takes, but a set."""

    def __init__(self, encoder: str = "clip", *, device: str = "auto", precision: str = "auto") -> None:
        choice, *others = choose_encoders([encoder], Store(Path(), None))
        if others:
            raise InputError(f'"{encoder}" is a set of encoders.', f'Name one, such as "{choice.name}".')
        self._engine = Engine([choice], Hardware(device, precision), silent)
        self._name = choice.name
        self._engine.check_demands()

    @cached_property
    def _photos(self) -> PhotoPipeline | None:
        return self._engine.photo_pipeline([self._name], 0)

    @cached_property
    def _texts(self) -> TextPipeline | None:
        return self._engine.text_pipeline(self._name) if self._engine.names("texts") else None

    def photos(self, paths: Sequence[Path | str]) -> np.ndarray:
        """Float16 vectors, of shape (paths, dim). A file that cannot be read raises `InputError`."""
        if not self._photos:
            raise InputError(f'"{self._name}" does not embed photos.', "Choose clip, resnet50 or convnext.")

        def content(path: Path | str) -> bytes:
            try:
                return read_photo(Path(path))
            except UnreadablePhoto as problem:
                raise InputError(f"{path}: {problem}.") from problem

        keys = [str(path) for path in paths]
        tasks = ((key, content(key), [self._name]) for key in dict.fromkeys(keys))
        return self._rows(keys, self._photos.run(tasks, len(keys)))

    def texts(self, texts: Sequence[str]) -> np.ndarray:
        """Float16 vectors, of shape (texts, dim), of the texts as they are prepared for the store."""
        if not self._texts:
            raise InputError(f'"{self._name}" does not embed text.', "Choose clip, minilm or deberta.")
        keys = [prepared_text(text) for text in texts]
        return self._rows(keys, self._texts.run((key, key) for key in dict.fromkeys(keys)))

    def _rows(self, keys: list[str], batches: Iterable[EncodedBatch]) -> np.ndarray:
        vectors: dict[str, np.ndarray] = {}
        for batch in batches:
            for key, failure in batch.failures.items():
                raise InputError(f"{key[:200]}: {failure.reason}.")
            vectors.update(zip(*batch.vectors[self._name], strict=True))
        return np.stack([vectors[key] for key in keys]) if keys else np.empty((0, 0), dtype=np.float16)


def embed_photos(paths: Sequence[Path | str], encoder: str = "clip") -> np.ndarray:
    return Embedder(encoder).photos(paths)


def embed_texts(texts: Sequence[str], encoder: str = "minilm") -> np.ndarray:
    return Embedder(encoder).texts(texts)
