"""One whole extraction: find, embed, publish."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from extract.backfill import Embedding
from extract.cluster.engine import RayEngine
from extract.encoders.choice import choose_encoders
from extract.find.inventory import Inventory, take_inventory
from extract.inference.engine import Engine, Hardware
from extract.process.stopwatch import take_times
from extract.summary import Summary, Tally
from extract.writing.parts import Parts
from extract.writing.publish import Published, check_writable, publish
from extract.writing.run_changes import Update, text_rows
from shared.cli.output import Say, silent
from shared.store.prompts import PROMPTS
from shared.store.reader import (
    DEFAULT_STORE,
    Kind,
    Store,
    among,
    beside_store,
    frame,
    open_store,
    relative_to_store,
    stray_uploads,
    text_key,
)
from shared.store.texts import text_digest


def extract(
    images: Path | str | None = None,
    *,
    listings: Path | str | Sequence[Path | str] = (),
    sales: Path | str | Sequence[Path | str] = (),
    store: Path | str = DEFAULT_STORE,
    roles: Mapping[str, str] | None = None,
    encoders: Path | str | Sequence[str] | None = None,
    device: str = "auto",
    require_gpu: bool = False,
    precision: str = "auto",
    runtime: str = "auto",
    prune: bool = False,
    ray: str | bool = False,
    say: Say = silent,
) -> Summary:
    """Bring the store up to date with a photo folder and listings tables, as `python -m extract` does."""
    path = Path(store)
    sold = _paths(sales)
    tables = sold + _paths(listings)
    take_times()
    check_writable(path)
    with open_store(path, may_be_new=True) as current, Parts(path) as parts, ExitStack() as cluster:
        choices = choose_encoders(encoders, current)
        hardware = Hardware(device, precision, runtime, require_gpu)
        engine = RayEngine(choices, hardware, say, ray, cluster) if ray else Engine(choices, hardware, say)
        inventory = take_inventory(Path(images) if images else None, tables, roles or {}, current, prune=prune, say=say)
        engine.check_demands()
        update = Update(
            sources=inventory.sources, sales={relative_to_store(table, path) for table in sold}, prune=prune
        )
        embedding = Embedding(current, parts, engine, update, show_progress=say is not silent)
        embedding.photos(inventory.photos)
        embedding.texts(inventory.texts)
        prompts = {text_digest(text): text for text in PROMPTS if inventory.photos}
        embedding.texts(prompts, "prompts")
        cluster.close()  # publishing needs no worker
        update.rows["prompts"] = frame("prompts", [(text, digest) for digest, text in prompts.items()])
        _record(update, inventory, embedding, current)
        return _summary(update, inventory, embedding, engine, path, publish(current, update, parts))


def _paths(given: Path | str | Sequence[Path | str]) -> list[Path]:
    return [Path(given)] if isinstance(given, Path | str) else [Path(each) for each in given]


def _record(update: Update, inventory: Inventory, embedding: Embedding, store: Store) -> None:
    photos, skipped = [], []
    for photo in inventory.photos:
        stamp = (photo.file.size, photo.file.mtime_ns)
        if problem := embedding.failures.get(photo.path) or embedding.failures.get(photo.digest):
            skipped.append((photo.path, str(problem), *((-1, -1) if problem.retry else stamp)))
        else:
            photos += [(listing, photo.path, photo.digest, *stamp) for listing in photo.listings]
    skipped += [
        (text_key(key), str(problem), 0, 0) for key, problem in embedding.failures.items() if key in inventory.texts
    ]
    update.rows |= {
        "photos": frame("photos", photos),
        "texts": inventory.text_rows,
        "skipped": frame("skipped", skipped),
        "listings": frame("listings", {"id": inventory.ids}),
    }
    update.departed = inventory.departed
    if update.prune:
        update.departed_tables = set(store.sources.tables) - set(inventory.sources.tables)
        update.departed_texts = set(text_rows(store.rows["texts"])) - set(text_rows(inventory.text_rows))


def _summary(
    update: Update,
    inventory: Inventory,
    embedding: Embedding,
    engine: Engine,
    store: Path,
    published: Published,
) -> Summary:
    def tally(kind: Kind, total: int, skipped: int) -> Tally | None:
        done = len(embedding.fresh[kind] - embedding.failures.keys())
        return (
            Tally(done, total - done - skipped, skipped, embedding.seconds[kind], engine.names(kind)) if total else None
        )

    rows, photos, skipped = published.rows, update.rows["photos"], update.rows["skipped"]
    skipped_texts = len(embedding.failures.keys() & inventory.texts.keys())
    joined = bool(len(rows["photos"]) and inventory.sources.tables)
    bare = inventory.ids[~among(inventory.ids, rows["photos"].listing_id)]
    return Summary(
        store=store,
        device=engine.where if engine.ways else None,
        ways=engine.ways,
        times=take_times(),
        photos=tally("photos", len(inventory.photos), len(skipped) - skipped_texts),
        texts=tally("texts", len(inventory.texts), skipped_texts),
        skipped=dict(zip(skipped.path, skipped.reason, strict=True)),
        photos_without_listing=photos.path[~among(photos.listing_id, rows["listings"].id)].tolist() if joined else [],
        listings_without_photo=bare.tolist() if joined else [],
        departed=len(update.departed),
        pruned=update.prune,
        unavailable=engine.unavailable,
        newly_to_value=[beside_store(table, store) for table in published.newly_to_value],
        uploads_lacking=published.uploads_lacking,
        uploads_without_listing=stray_uploads(rows["photos"], inventory.ids) if joined else [],
    )
