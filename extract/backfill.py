"""Works out which photos and texts each encoder has yet to see, and streams those into parts."""

import hashlib
import time
from collections.abc import Collection, Iterable, Iterator
from itertools import chain

import pandas as pd

from extract.find.inventory import Inventory, Photo
from extract.inference.batch import EncodedBatch, Failure
from extract.inference.engine import Engine, no_encoder
from extract.inference.photos import PhotoTask
from extract.process.stopwatch import timed
from extract.process.streams import in_threads
from extract.writing.parts import Parts, part_key
from extract.writing.publish import check_fingerprint
from extract.writing.run_changes import Update, text_rows
from shared.cli.output import progress
from shared.machine.threads import thread_budget
from shared.photos import UnreadablePhoto, read_photo
from shared.store.prompts import PROMPTS
from shared.store.reader import FIELDS, KINDS, Fingerprint, Kind, Store, frame, text_key
from shared.store.texts import text_digest

_NO_STAMP = (-1, -1)
"""A size and time that no file has, so that the next run tries it again."""


class Backfill:
    """One run's embedding. It reads the inventory and the store, and writes only to `parts`."""

    def __init__(
        self, inventory: Inventory, store: Store, parts: Parts, engine: Engine, *, prune: bool, show_progress: bool
    ) -> None:
        self._inventory = inventory
        self._store = store
        self._parts = parts
        self._engine = engine
        self._prune = prune
        self._show_progress = show_progress
        self._prompts = {text_digest(text): text for text in PROMPTS if inventory.photos}
        self._digests: dict[str, str] = {}
        """Each photo's, by path, once it is recognised or read."""
        self._encoders: dict[tuple[Kind, str], tuple[Fingerprint, str]] = {}
        self._passed_over = 0
        """Photos that turned out to be copies or unreadable, and so leave the progress bar's total."""
        self.fresh: dict[Kind, set[str]] = {kind: set() for kind in KINDS}
        """Digests that this run embedded."""
        self.seconds: dict[Kind, float] = dict.fromkeys(KINDS, 0.0)
        self.failures: dict[str, Failure] = {}
        """By digest, or by path for a file that gave none."""

    def run(self) -> None:
        self.embed_photos()
        self._engine.release()
        self.embed_texts("texts", self._inventory.texts)
        self.embed_texts("prompts", self._prompts)

    def update(self, sales: set[str]) -> Update:
        """What the finished run changes in the store. `sales` are the tables that the user named as such."""
        inventory = self._inventory
        photos, skipped = self._photo_rows()
        for digest, failure in self.failures.items():
            if digest in inventory.texts:
                skipped.append((text_key(digest), failure.reason, 0, 0))
        rows = {group: frame(group) for group in FIELDS} | {
            "photos": frame("photos", photos),
            "texts": inventory.text_rows,
            "prompts": frame("prompts", [(text, digest) for digest, text in self._prompts.items()]),
            "skipped": frame("skipped", skipped),
            "listings": frame("listings", {"id": inventory.ids}),
        }
        update = Update(rows, inventory.sources, sales, self._encoders, self._prune, inventory.departed)
        update.overwritten = inventory.overwritten
        if self._prune:
            update.departed_tables = set(self._store.sources.tables) - set(inventory.sources.tables)
            update.departed_texts = set(text_rows(self._store.rows["texts"])) - set(text_rows(inventory.text_rows))
        return update

    def embed_photos(self) -> None:
        """Give each photo vectors from every encoder, or else a failure."""
        self._recognise()
        readable = [photo for photo in self._inventory.photos if photo.path not in self.failures]
        digests = [self._digests.get(photo.path, "") for photo in readable]
        lacking = self._lacking("photos", set(digests))
        todo = []
        for photo, digest in zip(readable, digests, strict=True):
            if any(digest not in seen for seen in lacking.values()):
                todo.append(photo)
            elif not digest:  # no encoder wants photos, but the store still lists them
                self._read(photo)
        tasks = self._tasks(todo, lacking)
        first = next(tasks, None)
        if first is None:
            return

        pipeline = self._engine.photo_pipeline(lacking, len(todo))
        self._check_some_photo_encoder()
        if not pipeline:
            for _ in tasks:  # the rest still need their digests
                pass
            return
        wanted = (
            (digest, content, [name for name in names if name in pipeline.encoders])
            for digest, content, names in chain([first], tasks)
        )
        self._drain("photos", "photos", pipeline.run(wanted, len(todo)), len(todo))

    def embed_texts(self, kind: Kind, texts: dict[str, str]) -> None:
        """`texts` are by digest."""
        skipped = set(self._store.rows["skipped"].path.tolist())
        digests = {digest for digest in texts if text_key(digest) not in skipped}
        for name, seen in self._lacking(kind, digests).items():
            load = self._engine.prompt_pipeline if kind == "prompts" else self._engine.text_pipeline
            if pipeline := load(name):
                todo = [(digest, text) for digest, text in texts.items() if digest not in seen]
                self._drain(kind, f"{kind} ({name})", pipeline.run(todo), len(todo))
                del pipeline
                self._engine.release()

    def _photo_rows(self) -> tuple[list[tuple], list[tuple]]:
        """The rows of /photos and of /skipped."""
        photos: list[tuple] = []
        skipped: list[tuple] = []
        for photo in self._inventory.photos:
            digest = self._digests.get(photo.path, "")
            stamp = (photo.file.size, photo.file.mtime_ns)
            failure = self.failures.get(photo.path) or self.failures.get(digest)
            if failure is None:
                photos += [(listing, photo.path, digest, *stamp) for listing in photo.listings]
            elif failure.retry:
                skipped.append((photo.path, failure.reason, *_NO_STAMP))
            else:
                skipped.append((photo.path, failure.reason, *stamp))
        return photos, skipped

    def _recognise(self) -> None:
        """Take digests and known faults from the store, for files whose size and time are unchanged."""
        digests = _by_stamp(self._store.rows["photos"], "digest")
        reasons = _by_stamp(self._store.rows["skipped"], "reason")
        for photo in self._inventory.photos:
            stamp = (photo.path, photo.file.size, photo.file.mtime_ns)
            if photo.file.problem:
                self.failures[photo.path] = Failure(photo.file.problem, retry=True)
            elif stamp in digests:
                self._digests[photo.path] = digests[stamp]
            elif stamp in reasons:
                self.failures[photo.path] = Failure(reasons[stamp])

    def _lacking(self, kind: Kind, digests: Collection[str]) -> dict[str, set[str]]:
        """For each available encoder that lacks some of these digests, the ones that it has."""
        if not digests:
            return {}
        lacking = {}
        for name in self._engine.names(kind):
            seen = set(self._store.rows[kind].digest[self._store.embedded(kind, name)].tolist())
            checkpoint = self._engine.checkpoint(name, download=not seen.issuperset(digests))
            if checkpoint is None or kind not in checkpoint.kinds:
                continue
            fingerprint = checkpoint.fingerprint(kind)
            if not check_fingerprint(self._store, kind, name, fingerprint, prune=self._prune):
                seen.clear()
            self._encoders[kind, name] = (fingerprint, checkpoint.source)
            seen.update(self._parts.digests(part_key(kind, fingerprint)))
            if not seen.issuperset(digests):
                lacking[name] = seen
        if kind == "photos":
            self._check_some_photo_encoder()
        return lacking

    def _check_some_photo_encoder(self) -> None:
        engine = self._engine
        if not engine.names("photos") and any("photos" in engine.choices[name].kinds for name in engine.unavailable):
            raise no_encoder("No encoder for photos is available.")

    def _read(self, photo: Photo) -> tuple[str, bytes] | None:
        """A photo's digest and content, or None after noting its failure."""
        try:
            with timed("read and hash"):
                content = read_photo(photo.folder / photo.file.name)
                digest = hashlib.sha256(content).hexdigest()
        except UnreadablePhoto as problem:
            self.failures[photo.path] = Failure(str(problem), problem.retry)
            return None
        self._digests[photo.path] = digest
        return digest, content

    def _tasks(self, todo: list[Photo], lacking: dict[str, set[str]]) -> Iterator[PhotoTask]:
        """Each file is read once, for its digest and its pixels. A copy of a known photo goes no further."""
        begun = set()
        for read in in_threads(self._read, todo, thread_budget(), ahead=2 * thread_budget()):
            if read is None:
                self._passed_over += 1
                continue
            digest, content = read
            names = [name for name, seen in lacking.items() if digest not in seen]
            if names and digest not in begun:
                begun.add(digest)
                yield digest, content, names
            else:
                self._passed_over += 1

    def _drain(self, kind: Kind, label: str, batches: Iterable[EncodedBatch], total: int) -> None:
        start = time.perf_counter()
        with progress(label, total, kind.removesuffix("s"), shown=self._show_progress and kind != "prompts") as bar:
            for batch in batches:
                self.failures.update(batch.failures)
                for name, (digests, vectors) in batch.vectors.items():
                    fingerprint, _ = self._encoders[kind, name]
                    self._parts.add(part_key(kind, fingerprint), digests, vectors)
                    self.fresh[kind].update(digests)
                if kind == "photos":
                    bar.total = total - self._passed_over
                bar.update(batch.size)
            bar.total = bar.n
        self._parts.flush()
        self.seconds[kind] += time.perf_counter() - start


def _by_stamp(rows: pd.DataFrame, column: str) -> dict[tuple[str, int, int], str]:
    """One column, by each file's path, size and time."""
    stamps = zip(rows.path.tolist(), rows["size"].tolist(), rows.mtime_ns.tolist(), strict=True)
    return dict(zip(stamps, rows[column].tolist(), strict=True))
