"""The encoders, kept loaded, each pipeline behind a batcher."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from starlette.exceptions import HTTPException

from extract.encoders.choice import choose_encoders
from extract.inference.batch import EncodedBatch
from extract.inference.engine import Engine, Hardware, no_encoder
from extract.inference.photos import PhotoPipeline
from extract.inference.texts import TextPipeline
from extract.serve.batcher import Batcher
from extract.serve.metrics import Metrics
from extract.writing.publish import check_fingerprint
from shared.cli.output import Say
from shared.errors import some
from shared.http.bodies import data_uri_content
from shared.store.prompts import PROMPTS
from shared.store.reader import KINDS, Fingerprint, Kind, open_store
from shared.store.texts import prepared_text, text_digest


@dataclass
class ItemVectors:
    """One photo or text."""

    digest: str = ""
    vectors: dict[str, np.ndarray] = field(default_factory=dict)
    """By encoder: float16, of shape (dim,)."""
    tokens: int = 0
    problem: str = ""


class WarmEncoders:
    def __init__(
        self, store: Path, asked: Sequence[str] | None, hardware: Hardware, metrics: Metrics, say: Say
    ) -> None:
        self._metrics = metrics
        self.identities: dict[tuple[Kind, str], tuple[Fingerprint, str]] = {}
        """Each loaded encoder's fingerprint and source."""
        with open_store(store, may_be_new=True) as opened:
            engine = Engine(choose_encoders(asked, opened), hardware, say)
            self.engine = engine
            engine.check_demands()
            for name in engine.choices:
                if checkpoint := engine.checkpoint(name, download=True):
                    for kind in (kind for kind in checkpoint.kinds if name in engine.names(kind)):
                        fingerprint = checkpoint.fingerprint(kind)
                        check_fingerprint(opened, kind, name, fingerprint, prune=False)
                        self.identities[kind, name] = (fingerprint, checkpoint.source)

        device = engine.device
        phrases = [(text_digest(text), text) for text in PROMPTS]
        self.prompts = {
            name: _by_digest(pipeline.run(phrases))
            for name in engine.names("prompts")
            if (pipeline := engine.prompt_pipeline(name))
        }
        photos = engine.photo_pipeline(engine.names("photos"), 0)
        texts = {name: pipeline for name in engine.names("texts") if (pipeline := engine.text_pipeline(name))}
        self.identities = {
            (kind, name): identity
            for (kind, name), identity in self.identities.items()
            if name not in engine.unavailable
        }
        if not self.identities:
            raise no_encoder("No encoder is available.")
        if absent := [name for name in opened.blocks["photos"] if ("photos", name) not in self.identities]:
            say(f"{store} also holds photo vectors from {some(absent)}. Uploads will lack them until they are redone.")

        self._photos = photos and Batcher(partial(self._photo_batch, photos), device.lanes, device.most_photos)
        self._texts = {
            name: Batcher(partial(self._text_batch, name, pipeline), device.lanes, device.most_texts)
            for name, pipeline in texts.items()
        }

    def names(self, *kinds: Kind) -> list[str]:
        return list(dict.fromkeys(name for kind, name in self.identities if kind in (kinds or KINDS)))

    async def photos(self, uris: Sequence[str], names: Sequence[str]) -> list[ItemVectors]:
        return await self._photos([(uri, names) for uri in uris]) if self._photos else []

    async def texts(self, texts: Sequence[str], name: str) -> list[ItemVectors]:
        return await self._texts[name](texts) if texts else []

    def _photo_batch(self, pipeline: PhotoPipeline, photos: list[tuple[str, Sequence[str]]]) -> list[ItemVectors]:
        self._metrics.batches.labels("photos").observe(len(photos))
        contents = [data_uri_content(uri) for uri, _ in photos]
        digests = [hashlib.sha256(content).hexdigest() if content is not None else "" for content in contents]
        tasks = [
            (digest, content, names)
            for digest, content, (_, names) in zip(digests, contents, photos, strict=True)
            if content is not None
        ]
        found = _by_digest(pipeline.run_in_lane(tasks)) | {"": ItemVectors(problem="not a data URI in base64")}
        return [found[digest] for digest in digests]

    def _text_batch(self, name: str, pipeline: TextPipeline, texts: list[str]) -> list[ItemVectors]:
        self._metrics.batches.labels(f"texts/{name}").observe(len(texts))
        keyed = [(text_digest(text), text) for text in map(prepared_text, texts)]
        found = _by_digest(pipeline.run_in_lane(list(dict.fromkeys(keyed))))
        return [found[digest] for digest, _ in keyed]


def check_readable(items: Sequence[ItemVectors], places: Sequence[str]) -> None:
    for place, item in zip(places, items, strict=True):
        if item.problem:
            raise HTTPException(400, f"{place}: {item.problem}.")


def _by_digest(batches: Iterable[EncodedBatch]) -> dict[str, ItemVectors]:
    found: dict[str, ItemVectors] = {}
    for batch in batches:
        for name, (digests, vectors) in batch.vectors.items():
            for digest, vector in zip(digests, vectors, strict=True):
                item = found.setdefault(digest, ItemVectors(digest, tokens=batch.tokens.get(digest, 0)))
                item.vectors[name] = vector
        found |= {digest: ItemVectors(digest, problem=failure.reason) for digest, failure in batch.failures.items()}
    return found
