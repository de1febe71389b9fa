"""Takes a listing into the store, or out of it."""

import asyncio
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from starlette.exceptions import HTTPException

from extract.serve.publish_timer import PublishTimer
from extract.serve.warm_encoders import ItemVectors, WarmEncoders, check_readable
from extract.writing.upload_changes import Upload, Vectors
from shared.store.prompts import PROMPTS
from shared.store.reader import Block, Kind, has_listing, stored_blocks
from shared.store.texts import text_digest
from shared.store.upload_queue import UploadQueue

_NO_TEXT = text_digest("")


class UploadRoute:
    def __init__(self, store: Path, encoders: WarmEncoders, publisher: PublishTimer) -> None:
        self.queue = UploadQueue(store)
        self._store = store
        self._encoders = encoders
        self._publisher = publisher
        self._writer = ThreadPoolExecutor(1)

    async def put(self, listing: str, photos: Sequence[str], texts: Mapping[str, str]) -> Upload:
        encoders = self._encoders
        if photos:
            self._check_embeds("photos")
        if texts:
            self._check_embeds("texts")
        photo_items, *text_items_by_encoder = await asyncio.gather(
            encoders.photos(photos, encoders.names("photos")),
            *(encoders.texts(list(texts.values()), name) for name in encoders.names("texts")),
        )
        check_readable(photo_items, [f"photos.{at}" for at in range(len(photos))])
        vectors = []
        prompts = {}
        if photo_items:
            prompts = {text: text_digest(text) for text in PROMPTS}
            for name in encoders.names("photos"):
                vectors.append(self._vectors("photos", name, photo_items))
            for name in encoders.names("prompts"):
                vectors.append(self._vectors("prompts", name, list(encoders.prompts[name].values())))
        columns: dict[str, str] = {}
        for name, items in zip(encoders.names("texts"), text_items_by_encoder, strict=True):
            check_readable(items, [f"texts.{column}" for column in texts])
            filled = {column: item for column, item in zip(texts, items, strict=True) if item.digest != _NO_TEXT}
            columns = {column: item.digest for column, item in filled.items()}
            if filled:
                vectors.append(self._vectors("texts", name, list(filled.values())))
        upload = Upload([photo.digest for photo in photo_items], columns, prompts)
        await asyncio.wrap_future(self._writer.submit(self._write, listing, upload, vectors))
        self._publisher.wake()
        return upload

    async def delete(self, listing: str) -> None:
        await asyncio.wrap_future(self._writer.submit(self._remove, listing))
        self._publisher.wake()

    def _check_embeds(self, kind: Kind) -> None:
        if not self._encoders.names(kind):
            raise HTTPException(400, f"None of the service's encoders embeds {kind}. Start it with one that does.")

    def _vectors(self, kind: Kind, name: str, items: Sequence[ItemVectors]) -> Vectors:
        values = np.stack([item.vectors[name] for item in items])
        block = Block(*self._encoders.identities[kind, name], values.shape[1])
        return Vectors(kind, name, block, [item.digest for item in items], values)

    def _write(self, listing: str, upload: Upload, vectors: list[Vectors]) -> None:
        blocks = stored_blocks(self._store)
        for each in vectors:
            if blocks[each.kind].get(each.encoder, each.block).fingerprint != each.block.fingerprint:
                raise HTTPException(
                    409,
                    f"The store's \"{each.encoder}\" now has other weights than the service's. Restart the service.",
                )
        upload.enqueue(self.queue, listing, vectors)

    def _remove(self, listing: str) -> None:
        # The queue comes first: a change leaves it only once the store has it.
        present = self.queue.is_present(listing)
        if present is None:
            present = has_listing(self._store, listing)
        if not present:
            raise HTTPException(404, f'The store has no listing "{listing}".')
        self.queue.add(listing)
