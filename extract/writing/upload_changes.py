"""Listings that came through the service, and what they change in the store."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

import numpy as np
import pandas as pd

from extract.writing.parts import Parts, part_key
from extract.writing.run_changes import text_rows
from shared.store.reader import UPLOADED, Block, Fingerprint, Kind, among, frame
from shared.store.upload_queue import UploadQueue

Rows = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Vectors:
    kind: Kind
    encoder: str
    block: Block
    digests: list[str]
    values: np.ndarray
    """Of shape (digests, dim)."""


@dataclass(frozen=True)
class Upload:
    """All of one listing's uploaded content."""

    photos: list[str]
    """Digests."""
    texts: dict[str, str]
    """Each column's digest."""
    prompts: dict[str, str]
    """Each phrase's digest."""

    def enqueue(self, queue: UploadQueue, listing: str, vectors: list[Vectors]) -> None:
        layout = [(each.kind, each.encoder, asdict(each.block), each.digests) for each in vectors]
        values = b"".join(each.values.astype("<f2").tobytes() for each in vectors)
        queue.add(listing, json.dumps({"upload": asdict(self), "layout": layout}), values)


@dataclass
class UploadChanges:
    """The net effect of all that waits in the queue."""

    last: int = 0
    """The number of the last change read."""
    removed: set[str] = field(default_factory=set)
    uploads: dict[str, Upload] = field(default_factory=dict)
    blocks: dict[tuple[Kind, str], Block] = field(default_factory=dict)

    @classmethod
    def read(cls, queue: UploadQueue, *, vectors_to: Parts) -> "UploadChanges":
        """The vectors are handed on as they are read, so that a long queue is never held in memory."""
        changes = cls()
        for number, listing, facts, values in queue.waiting():
            changes.last = number
            if facts is None:
                changes.removed.add(listing)
                changes.uploads.pop(listing, None)
                continue
            saved = json.loads(facts)
            rest = np.frombuffer(values, "<f2")
            changes.uploads[listing] = Upload(**saved["upload"])
            for kind, name, fields, digests in saved["layout"]:
                block = Block(Fingerprint(**fields["fingerprint"]), fields["source"], fields["dim"])
                own, rest = np.split(rest, [len(digests) * block.dim])
                vectors_to.add(part_key(kind, block.fingerprint), digests, own.reshape(-1, block.dim))
                changes.blocks[kind, name] = block
        return changes

    def applied_to(self, old: Mapping[str, pd.DataFrame]) -> Rows:
        """An upload replaces the listing's earlier upload, and leaves what came from folders and tables."""
        if not self.last:
            return dict(old)
        removed = pd.Series(list(self.removed), dtype="str")
        changed = pd.Series([*self.removed, *self.uploads], dtype="str")
        photos = old["photos"]
        texts = old["texts"]
        marks = old["uploads"]
        replaced = among(marks.listing_id, changed)
        outdated = text_rows(marks[replaced & (marks.in_table == 0)])
        replaced_photos = among(photos.listing_id, changed) & photos.path.str.startswith(UPLOADED)
        kept = dict(old) | {
            "photos": photos[~among(photos.listing_id, removed) & ~replaced_photos],
            "texts": texts[~among(texts.listing_id, removed) & ~among(text_rows(texts), outdated)],
            "uploads": marks[~replaced],
            "listings": old["listings"][~among(old["listings"].id, removed)],
        }
        new = self._rows()
        new["uploads"] = new["texts"].assign(
            in_table=among(text_rows(new["texts"]), text_rows(kept["texts"])).astype("int64")
        )
        return kept | {group: pd.concat([kept[group], rows]).drop_duplicates() for group, rows in new.items()}

    def _rows(self) -> Rows:
        uploads = self.uploads.items()
        photos = [
            (listing, f"{UPLOADED}{listing}/{at:03}", digest, 0, 0)
            for listing, upload in uploads
            for at, digest in enumerate(upload.photos)
        ]
        texts = [(listing, *text) for listing, upload in uploads for text in upload.texts.items()]
        prompts = dict.fromkeys(prompt for _, upload in uploads for prompt in upload.prompts.items())
        return {
            "photos": frame("photos", photos),
            "texts": frame("texts", texts),
            "prompts": frame("prompts", list(prompts)),
            "listings": frame("listings", {"id": list(self.uploads)}),
        }
