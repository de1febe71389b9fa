"""Works out which photos and texts each encoder has yet to see, and streams those into parts."""

import hashlib
import time
from collections.abc import Collection, Iterable, Iterator
from itertools import chain

import pandas as pd

from extract.find.inventory import Photo
from extract.inference.batch import Encoded
from extract.inference.engine import Engine
from extract.inference.photos import PhotoTask
from extract.process.stopwatch import timed
from extract.process.streams import in_threads
from extract.writing.parts import Parts, part_key
from extract.writing.publish import check_fingerprint
from extract.writing.run_changes import Update
from shared.cli.output import progress
from shared.errors import InputError
from shared.machine.threads import thread_budget
from shared.photos import UnreadablePhoto, read_photo
from shared.store.reader import KINDS, Kind, Store, text_key


def _by_path(rows: pd.DataFrame, fact: str) -> dict[str, tuple[int, int, str]]:
    """Each file's size, time and one more column."""
    facts = zip(rows["size"].tolist(), rows.mtime_ns.tolist(), rows[fact].tolist(), strict=True)
    return dict(zip(rows.path.tolist(), facts, strict=True))


class Embedding:
    def __init__(self, store: Store, parts: Parts, engine: Engine, update: Update, *, show_progress: bool) -> None:
        self._store, self._parts, self._engine, self._update = store, parts, engine, update
        self._show_progress = show_progress
        self._passed_over = 0
        """Photos that turned out to be copies or unreadable, and so leave the progress bar's total."""
        self.fresh: dict[Kind, set[str]] = {kind: set() for kind in KINDS}
        """Digests that this run embedded."""
        self.seconds: dict[Kind, float] = dict.fromkeys(KINDS, 0.0)
        self.failures: dict[str, UnreadablePhoto] = {}
        """By digest, or by path for a file that gave none."""

    def photos(self, photos: list[Photo]) -> None:
        """Embed photos, and give each its digest or a failure."""
        self._photos(photos)
        self._engine.release()

    def _photos(self, photos: list[Photo]) -> None:
        self._recognise(photos)
        readable = [photo for photo in photos if photo.path not in self.failures]
        lacking = self._lacking("photos", {photo.digest for photo in readable})
        todo = [photo for photo in readable if any(photo.digest not in seen for seen in lacking.values())]
        for photo in readable if not lacking else ():
            if not photo.digest:  # no encoder wants photos, but the store still lists them
                self._read(photo)
        tasks = self._tasks(todo, lacking)
        if (first := next(tasks, None)) is None:
            return

        pipeline = self._engine.photo_pipeline(lacking, len(todo))
        self._check_some_encoder("photos")
        if not pipeline:
            for _ in tasks:  # the rest still need their digests
                pass
            return
        loaded = pipeline.encoders
        wanted = (
            (digest, content, [n for n in names if n in loaded]) for digest, content, names in chain([first], tasks)
        )
        self._drain("photos", "photos", pipeline.run(wanted, len(todo)), len(todo))

    def texts(self, texts: dict[str, str], kind: Kind = "texts") -> None:
        skipped = set(self._store.rows["skipped"].path.tolist())
        for name, seen in self._lacking(kind, {key for key in texts if text_key(key) not in skipped}).items():
            if pipeline := self._engine.text_pipeline(name):
                todo = [(digest, text) for digest, text in texts.items() if digest not in seen]
                self._drain(kind, f"{kind} ({name})", pipeline.run(todo), len(todo))
                del pipeline
                self._engine.release()

    def _recognise(self, photos: list[Photo]) -> None:
        """Take digests and known faults from the store, for files whose size and time are unchanged."""
        old, skipped = _by_path(self._store.rows["photos"], "digest"), _by_path(self._store.rows["skipped"], "reason")
        for photo in photos:
            stamp = (photo.file.size, photo.file.mtime_ns)
            if photo.file.problem:
                self.failures[photo.path] = UnreadablePhoto(photo.file.problem, retry=True)
            elif photo.path in old and old[photo.path][:2] == stamp:
                photo.digest = old[photo.path][2]
            elif photo.path in skipped and skipped[photo.path][:2] == stamp:
                self.failures[photo.path] = UnreadablePhoto(skipped[photo.path][2])

    def _lacking(self, kind: Kind, digests: Collection[str]) -> dict[str, set[str]]:
        """For each available encoder that lacks some of these digests, the ones that it has."""
        lacking = {}
        for name in self._engine.names(kind) if digests else ():
            seen = set(self._store.rows[kind].digest[self._store.embedded(kind, name)].tolist())
            checkpoint = self._engine.checkpoint(name, download=not seen.issuperset(digests))
            if checkpoint is None or kind not in checkpoint.kinds:
                continue
            fingerprint = checkpoint.fingerprint(kind)
            if not check_fingerprint(self._store, kind, name, fingerprint, prune=self._update.prune):
                seen.clear()
            self._update.encoders[kind, name] = (fingerprint, checkpoint.source)
            seen.update(self._parts.digests(part_key(kind, fingerprint)))
            if not seen.issuperset(digests):
                lacking[name] = seen
        if digests and kind == "photos":
            self._check_some_encoder(kind)
        return lacking

    def _check_some_encoder(self, kind: Kind) -> None:
        engine = self._engine
        if not engine.names(kind) and any(kind in engine.choices[name].kinds for name in engine.unavailable):
            raise InputError(
                f"No encoder for {kind} is available. Connect to huggingface.co once and name them with --encoders, "
                "or give folders with their weights as --encoders NAME=FOLDER."
            )

    def _read(self, photo: Photo) -> tuple[Photo, bytes | None]:
        try:
            with timed("read and hash"):
                content = read_photo(photo.folder / photo.file.name)
                photo.digest = hashlib.sha256(content).hexdigest()
        except UnreadablePhoto as problem:
            self.failures[photo.path] = problem
            return photo, None
        return photo, content

    def _tasks(self, todo: list[Photo], lacking: dict[str, set[str]]) -> Iterator[PhotoTask]:
        """Each file is read once, for its digest and its pixels. A copy of a known photo goes no further."""
        begun = set()
        for photo, content in in_threads(self._read, todo, thread_budget(), ahead=2 * thread_budget()):
            names = [name for name, seen in lacking.items() if photo.digest not in seen]
            if content is not None and names and photo.digest not in begun:
                begun.add(photo.digest)
                yield photo.digest, content, names
            else:
                self._passed_over += 1

    def _drain(self, kind: Kind, label: str, batches: Iterable[Encoded], total: int) -> None:
        start = time.perf_counter()
        with progress(label, total, kind.removesuffix("s"), shown=self._show_progress and kind != "prompts") as bar:
            for batch in batches:
                self.failures.update(batch.failures)
                for name, (digests, vectors) in batch.vectors.items():
                    self._parts.add(part_key(kind, self._update.encoders[kind, name][0]), digests, vectors)
                    self.fresh[kind].update(digests)
                bar.total = total - self._passed_over * (kind == "photos")
                bar.update(batch.size)
            bar.total = bar.n
        self._parts.flush()
        self.seconds[kind] += time.perf_counter() - start
