"""Uploads, removals and batch runs on one store, with made-up vectors."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extract.serve.publish_once import publish_uploads
from extract.writing.parts import Parts, part_key
from extract.writing.publish import publish
from extract.writing.run_changes import Update, text_rows
from extract.writing.upload_changes import Upload, Vectors
from shared.store.reader import Block, Fingerprint, frame, open_store
from shared.store.upload_queue import UploadQueue
from tests.faults import at_every_point, with_fault_library

STORE = Path("embeddings.h5")
FINGERPRINT = Fingerprint("w", "p", "mean")


def vectors(numbers):
    return np.array([[int(number), 1] for number in numbers], dtype=np.float16).reshape(-1, 2)


def put(store, listing, photos=(), title=None, fingerprint=FINGERPRINT):
    """A photo's or text's digest is a number, which is also its vector."""
    digests = {"photos": list(map(str, photos)), "texts": [] if title is None else [str(title)]}
    blocks = [Vectors(kind, "clip", Block(fingerprint, "clip", 2), own, vectors(own)) for kind, own in digests.items()]
    upload = Upload(digests["photos"], {} if title is None else {"title": str(title)}, {})
    upload.enqueue(UploadQueue(store), listing, [block for block in blocks if block.digests])


def batch(path, titles, *, prune=False, meanwhile=lambda: None):
    """Each listing has a title in the table and a photo in the folder. What the store has is not embedded again."""
    with open_store(path, may_be_new=True) as store, Parts(path) as parts:
        update = Update(prune=prune, encoders={(kind, "clip"): (FINGERPRINT, "clip") for kind in ("photos", "texts")})
        update.rows["photos"] = frame("photos", [(id_, f"images/{id_}.jpg", "9", 1, 1) for id_ in titles])
        update.rows["texts"] = frame("texts", [(id_, "title", str(title)) for id_, title in titles.items()])
        update.departed_texts = set(text_rows(store.rows["texts"])) - set(text_rows(update.rows["texts"]))
        for kind in ("photos", "texts"):
            if new := list(set(update.rows[kind].digest) - set(store.rows[kind].digest)):
                parts.add(part_key(kind, FINGERPRINT), new, vectors(new))
        meanwhile()
        return publish(store, update, parts)


def content(path):
    """Photos and texts as sorted (listing, number) pairs, each checked against its vector."""
    found = []
    with open_store(path, may_be_new=True) as store:
        for kind in ("photos", "texts"):
            rows = store.rows[kind]
            if len(rows):
                assert (store.vectors(kind, "clip", np.arange(len(rows))) == vectors(rows.digest)).all()
            found.append(sorted(zip(rows.listing_id, map(int, rows.digest), strict=True)))
    return found


ids, numbers = st.sampled_from(["1", "1/2"]), st.integers(1, 2)
steps = st.one_of(
    st.tuples(st.just("put"), ids, st.lists(numbers, max_size=2), st.none() | numbers),
    st.tuples(st.just("delete"), ids),
    st.tuples(st.just("batch"), st.dictionaries(ids, numbers), st.booleans()),
    st.tuples(st.just("publish")),
)


@settings(max_examples=12)
@given(st.lists(steps, min_size=4, max_size=9))
def test_any_history_leaves_the_folders_and_tables_content_with_the_latest_uploads(history):
    path = Path(tempfile.mkdtemp(dir="."), STORE)
    in_folder, in_table, uploaded = set(), set(), {}
    for step, *details in history:
        if step == "put":
            put(path, *details)
            uploaded[details[0]] = details[1:]
        elif step == "delete":
            UploadQueue(path).add(gone := details[0])
            uploaded.pop(gone, None)
            in_folder, in_table = in_folder - {gone}, {row for row in in_table if row[0] != gone}
        elif step == "batch":
            publish_uploads(path)
            batch(path, details[0], prune=details[1])
            in_folder, in_table = in_folder | {*details[0]}, {*details[0].items(), *(() if details[1] else in_table)}
        else:
            publish_uploads(path)
    publish_uploads(path)
    photos = [(id_, 9) for id_ in in_folder] + [(id_, photo) for id_, (own, _) in uploaded.items() for photo in own]
    texts = in_table | {(id_, title) for id_, (_, title) in uploaded.items() if title}
    assert content(path) == [sorted(photos), sorted(texts)]
    assert not len(UploadQueue(path))


def test_a_batch_run_publishes_what_a_killed_service_left():
    put(STORE, "7", [1], 2)
    batch(STORE, {"8": 3}, prune=True)
    assert content(STORE) == [[("7", 1), ("8", 9)], [("7", 2), ("8", 3)]]
    before = STORE.stat().st_ino
    batch(STORE, {"8": 3}, prune=True)
    assert STORE.stat().st_ino == before


def test_a_removal_during_a_batch_run_leaves_no_row_without_its_vector():
    put(STORE, "7", [9], 2)
    publish_uploads(STORE)
    batch(STORE, {"8": 2}, meanwhile=lambda: (UploadQueue(STORE).add("7"), publish_uploads(STORE)))
    assert content(STORE) == [[("8", 9)], [("8", 2)]]


def test_vectors_from_other_weights_never_mix_in_and_the_listing_is_named():
    batch(STORE, {"8": 3})
    put(STORE, "7", [1], fingerprint=Fingerprint("other", "p", "mean"))
    assert batch(STORE, {"8": 3}).uploads_lacking == {"clip": ["7"]}


def test_a_publish_that_fails_keeps_the_queue_and_leaves_no_copy_of_it(monkeypatch):
    put(STORE, "7", [1])
    monkeypatch.setattr(shutil, "disk_usage", lambda path: shutil._ntuple_diskusage(10, 10, 0))
    with pytest.raises(OSError, match="make room"):
        publish_uploads(STORE)
    assert (len(UploadQueue(STORE)), list(Path().rglob("*.npy"))) == (1, [])


def survive(fault):
    """Runs in a process of its own. The first upload was acknowledged; the second is, if it returns."""
    folder, path = Path("data"), Path("data", STORE)
    batch(path, {"8": 3})
    put(path, "7", [1])
    shutil.copytree(folder, "before")

    def prepare():
        shutil.rmtree(folder)
        shutil.copytree("before", folder)

    def work():
        put(path, "7", [2, 4])
        Path("data/acknowledged").mkdir()
        if fault == "kill":  # test_faults.py fills the disk under a publish
            publish_uploads(path)

    def check():
        publish_uploads(path)
        either = [
            [("7", 2), ("7", 4), ("8", 9)],
            *([] if Path("data/acknowledged").exists() else [[("7", 1), ("8", 9)]]),
        ]
        assert content(path)[0] in either

    return at_every_point(fault, prepare, work, check)


@pytest.mark.parametrize("fault", ["kill", "full disk"])
def test_a_fault_at_any_write_loses_no_acknowledged_upload(fault, fault_library, capsys):
    points = with_fault_library(fault_library, "tests.extract.writing.test_uploads", fault)
    with capsys.disabled():
        print(f" [uploads, {fault}: {points} points survived] ", end="")
    assert points > 5
