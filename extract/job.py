"""One whole extraction: find, embed, publish."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from extract.backfill import Backfill
from extract.cluster.engine import RayEngine
from extract.encoders.choice import MULTILINGUAL, Choice, choose_encoders, encoders_to_remember
from extract.find.inventory import Inventory, take_inventory
from extract.find.language import mostly_english
from extract.inference.engine import Engine, Hardware
from extract.process.stopwatch import take_times
from extract.summary import Summary, Tally
from extract.writing.parts import Parts
from extract.writing.publish import Published, check_writable, publish
from extract.writing.run_changes import Update
from shared.cli.output import Say, silent
from shared.store.reader import (
    DEFAULT_STORE,
    Kind,
    Store,
    among,
    beside_store,
    open_store,
    relative_to_store,
    stray_uploads,
)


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
    only_listed: bool = False,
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
        inventory = take_inventory(Path(images) if images else None, tables, roles or {}, current, prune=prune, say=say)
        choices = _choices(encoders, inventory, current, say)
        inventory.sources.encoders = encoders_to_remember(choices, current)
        hardware = Hardware(device, precision, runtime, require_gpu)
        engine = RayEngine(choices, hardware, say, ray, cluster) if ray else Engine(choices, hardware, say)
        if only_listed:
            listed = set(inventory.ids)
            inventory.photos = [photo for photo in inventory.photos if not listed.isdisjoint(photo.listings)]
        engine.check_demands()
        backfill = Backfill(inventory, current, parts, engine, prune=prune, show_progress=say is not silent)
        backfill.run()
        cluster.close()  # publishing needs no worker
        update = backfill.update(sales={relative_to_store(table, path) for table in sold})
        published = publish(current, update, parts)
        return _summary(update, inventory, backfill, engine, path, published)


def _choices(asked: Path | str | Sequence[str] | None, inventory: Inventory, store: Store, say: Say) -> list[Choice]:
    english = mostly_english(inventory.texts)
    choices = choose_encoders(asked, store, english=english)
    if not english and any(choice.name == MULTILINGUAL for choice in choices):
        say(f"The texts are mostly not in English, so {MULTILINGUAL} embeds them.")
    elif not english and not asked:
        say(f"The texts are mostly not in English. For an encoder that reads them, run --encoders {MULTILINGUAL} once.")
    return choices


def _paths(given: Path | str | Sequence[Path | str]) -> list[Path]:
    return [Path(given)] if isinstance(given, Path | str) else [Path(each) for each in given]


def _summary(
    update: Update,
    inventory: Inventory,
    backfill: Backfill,
    engine: Engine,
    store: Path,
    published: Published,
) -> Summary:
    def tally(kind: Kind, total: int, skipped: int) -> Tally | None:
        if not total:
            return None
        done = len(backfill.fresh[kind] - backfill.failures.keys())
        return Tally(done, total - done - skipped, skipped, backfill.seconds[kind], engine.names(kind))

    rows = published.rows
    photos = update.rows["photos"]
    skipped = update.rows["skipped"]
    skipped_texts = len(backfill.failures.keys() & inventory.texts.keys())
    joined = bool(len(rows["photos"]) and inventory.sources.tables)
    bare = inventory.ids[~among(inventory.ids, rows["photos"].listing_id)]
    return Summary(
        store=store,
        device=engine.where if engine.modes else None,
        modes=engine.modes,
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
