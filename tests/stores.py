"""Stores with made-up vectors, written by the extractor's own code but with no model, and so no torch."""

from pathlib import Path

import numpy as np

from extract.writing.parts import Parts, part_key
from extract.writing.publish import publish
from extract.writing.run_changes import Update
from shared.store.prompts import PROMPTS
from shared.store.reader import Fingerprint, Sources, frame, open_store
from shared.store.texts import prepared_text, text_digest
from shared.tables.roles import Column


def write_store(
    *,
    photos=(),
    texts=(),
    prompts=(),
    seen=(),
    table="listings.csv",
    encoder="clip",
    weights="w",
    path="embeddings.h5",
    to_value=False,
):
    """`photos` are (listing, content name, vector), and `texts` are (listing, title, vector)."""
    columns = {"id": Column("id")} | ({"title": Column("text")} if len(texts) else {})
    update = Update(sources=Sources([table], ["images"], columns, [table] if to_value else []))
    photos = [(str(listing), text_digest(str(name)), vector) for listing, name, vector in photos]
    texts = [(str(listing), text_digest(prepared_text(text)), vector) for listing, text, vector in texts]
    update.rows["photos"] = frame("photos", [(id_, f"images/{id_}_{key[:8]}.jpg", key, 1, 1) for id_, key, _ in photos])
    update.rows["texts"] = frame("texts", [(id_, "title", key) for id_, key, _ in texts])
    update.rows["listings"] = frame("listings", {"id": [str(id_) for id_ in seen]})
    fingerprint = Fingerprint(weights, "p", encoder)
    prompts = [(text, text_digest(text), vector) for text, vector in zip(PROMPTS, prompts, strict=False)]
    update.rows["prompts"] = frame("prompts", [row[:2] for row in prompts])
    with open_store(Path(path), may_be_new=True) as store, Parts(Path(path)) as parts:
        for kind, rows in (("photos", photos), ("texts", texts), ("prompts", prompts)):
            if rows:
                update.encoders[kind, encoder] = (fingerprint, encoder)
                parts.add(part_key(kind, fingerprint), [row[1] for row in rows], np.array([row[2] for row in rows]))
        publish(store, update, parts)


def store_for_town(listings, hidden, *, signal=1.0, **options):
    """Photo vectors that show upkeep, and title vectors that show the interior, among noise."""

    def vector(seed, quality, axis):
        values = np.random.default_rng(seed).normal(0, 0.1, 32) + np.eye(32)[0]
        values[axis] += signal * (quality - 0.5)
        return values

    photos = [(id_, id_, vector(id_, upkeep, 1)) for id_, upkeep in zip(listings.id, hidden.upkeep, strict=True)]
    texts = [
        (id_, title, vector(int(text_digest(title)[:8], 16), int(interior * 5) / 4, 2))
        for id_, title, interior in zip(listings.id, listings.title, hidden.interior, strict=True)
    ]
    write_store(photos=photos, texts=texts, seen=listings.id, **options)
