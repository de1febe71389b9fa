import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

from extract.command import main
from extract.encoders.choice import DEFAULTS
from extract.inference import photos as pipeline
from extract.inference.engine import Hardware
from extract.job import extract
from extract.serve.metrics import Metrics
from extract.serve.warm_encoders import WarmEncoders
from scripts.random_checkpoints import siglip_checkpoint, timm_checkpoint
from scripts.town import draw_house, write_town
from shared.errors import InputError

pytestmark = pytest.mark.usefixtures("toy_defaults")


@pytest.fixture
def town():
    return write_town(Path(), 5)


def stored(name):
    with h5py.File("embeddings.h5") as store:
        return store[name][:] if store[name].ndim == 2 else store[name].asstr()[:].tolist()


def tally(part):
    return part.done, part.reused, part.skipped


def test_the_command_writes_the_documented_store_and_says_what_it_did(town, capsys):
    Path("images/2_front.jpg").write_bytes(b"oops")
    draw_house(0.5, 0).save("images/77.png")
    assert main(["--device", "cuda", "images/"]) == 0
    printed = capsys.readouterr().out
    for phrase in ["no usable GPU", "5 done", "1 skipped", "1 photo: images/77.png", "1 listing: 2", "not a photo"]:
        assert phrase in printed
    assert stored("photos/listing_id") == ["1", "3", "4", "5", "77"]
    assert stored("texts/column") == ["title"] * 5
    assert stored("skipped/path") == ["images/2_front.jpg"]
    with h5py.File("embeddings.h5") as store:
        assert store.attrs["format_version"] == 2
        for name in [
            "photos/resnet50",
            "photos/convnext",
            "photos/clip",
            "texts/deberta",
            "texts/minilm",
            "texts/clip",
        ]:
            assert store[name].dtype == np.float16
            assert np.isfinite(store[name][:]).all()
            assert {"weights", "preprocessing", "pooling"} <= store[name].attrs.keys()


def test_each_distinct_photo_is_decoded_once_for_all_encoders(town, monkeypatch):
    shutil.copy("images/1_front.jpg", "images/2_copy.jpg")
    decoded, decode = [], pipeline.decode
    monkeypatch.setattr(pipeline, "decode", lambda *arguments: decoded.append(1) or decode(*arguments))
    assert tally(extract("images").photos) == (5, 1, 0)
    assert len(decoded) == 5


def test_a_second_run_imports_no_torch_and_leaves_the_file_alone(town, toys):
    Path("images/9.jpg").write_bytes(b"oops")
    encoders = [f"{name}={folder}" for name, folder in toys.items()]
    extract("images", encoders=encoders)
    before = Path("embeddings.h5").stat()
    code = "import sys; from extract.command import main\n"
    code += "sys.exit(main(['--device', 'cuda', 'images']) or 'torch' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "0 done, 5 reused, 1 skipped" in done.stdout
    assert Path("embeddings.h5").stat().st_ino == before.st_ino


def test_only_new_content_is_embedded_and_only_prune_removes(town):
    extract("images")
    first = stored("photos/clip")
    os.utime("images/1_front.jpg", (0, 0))
    draw_house(0.1, 99).save("images/2_front.jpg")
    Path("images/3_front.jpg").unlink()
    town.assign(title=["A new title", *town.title[1:]]).to_csv("listings.csv", index=False)
    summary = extract("images")
    assert (tally(summary.photos), summary.texts.done, summary.departed) == ((1, 3, 0), 1, 1)
    assert (stored("photos/clip") == first).all(axis=1).tolist() == [True, False, True, True, True]
    assert len(stored("texts/digest")) == 6

    Path("images-2").mkdir()
    draw_house(0.3, 7).save("images-2/4_back.jpg")
    extract("images-2")
    extract("images", prune=True)
    assert sorted(stored("photos/listing_id")) == ["1", "2", "4", "4", "5"]
    assert len(stored("texts/digest")) == 5
    Path("images-2/4_back.jpg").unlink()
    with pytest.raises(InputError, match="no photos"):
        extract("images-2", prune=True)


def test_an_unavailable_default_is_remembered_and_filled_in_later(town, toys, monkeypatch):
    monkeypatch.setenv("HOMEWORTH_CACHE", "own cache")
    asked = []

    def refuse(self, repository, **options):
        asked.append(repository)
        raise OSError("no network")

    monkeypatch.setattr("huggingface_hub.HfApi.model_info", refuse)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    monkeypatch.setitem(DEFAULTS, "deberta", ("nobody/nothing", ("texts",)))
    with pytest.raises(InputError, match='"deberta" is not available'):
        extract("images", encoders=["clip", "deberta"])
    assert not list(Path().glob("embeddings*"))
    assert "no network" in extract("images").unavailable["deberta"]
    assert len(asked) == 1

    monkeypatch.setitem(DEFAULTS, "deberta", (str(toys["deberta"]), ("texts",)))
    assert extract("images").modes.keys() == {"deberta on texts"}
    assert np.isfinite(stored("texts/deberta")).all()


def test_rows_that_an_encoder_has_not_seen_are_nan_until_it_runs(town):
    extract("images")
    draw_house(0.2, 8).save("images/5_side.jpg")
    extract("images", encoders=["clip"])
    assert np.isnan(stored("photos/resnet50")).all(axis=1).tolist() == [False] * 5 + [True]
    assert extract("images").modes.keys() == {"resnet50 on photos", "convnext on photos"}
    assert np.isfinite(stored("photos/resnet50")).all()


def test_the_service_goes_on_with_a_stores_encoders_and_gives_its_vector_for_a_long_text(town, monkeypatch):
    long = " ".join(town.title) * 20
    town.assign(title=[long, *town.title[1:]]).to_csv("listings.csv", index=False)
    siglip = siglip_checkpoint(Path("siglip"), small=True)
    monkeypatch.setitem(DEFAULTS, "siglip2", (str(siglip), ("photos", "prompts")))
    extract("images", encoders=["fast", "siglip2"], runtime="torch", precision="fp32")
    warm = WarmEncoders(Path("embeddings.h5"), None, Hardware(precision="fp32", runtime="torch"), Metrics(), print)
    assert (warm.names("texts"), list(warm.prompts)) == (["minilm"], ["clip", "siglip2"])
    (served,) = asyncio.run(warm.texts([f"{long}, in a Sikh area"], "minilm"))
    assert served.tokens > 256
    np.testing.assert_allclose(served.vectors["minilm"], stored("texts/minilm")[0], atol=0.002)


def test_other_weights_never_mix_under_one_name(town):
    extract("images", encoders=["resnet50"])
    first = stored("photos/resnet50")
    other = [f"resnet50={timm_checkpoint(Path('other'), 'test_resnet', seed=1)}"]
    with pytest.raises(InputError, match="other weights"):
        extract("images", encoders=other)
    extract("images", encoders=other, prune=True)
    assert not (stored("photos/resnet50") == first).all(axis=1).any()


def test_a_result_that_is_never_finite_is_recorded_as_skipped(town, monkeypatch):
    monkeypatch.setattr(pipeline.Runner, "__call__", lambda self, pixels, *_: np.full((len(pixels), 3), np.nan))
    summary = extract("images", encoders=["resnet50"])
    assert tally(summary.photos) == (0, 0, 5)
    assert "not finite" in stored("skipped/reason")[0]


def test_either_side_works_alone_and_they_join_later(town):
    Path("listings.csv").rename("kept.txt")
    assert tally(extract("images").photos) == (5, 0, 0)
    assert extract(listings=["kept.txt"]).listings_without_photo == []
    shutil.rmtree("images")
    assert extract(listings=["kept.txt"], store="text.h5").texts.done == town.title.nunique()


def test_the_table_is_found_or_the_candidates_are_listed(town):
    Path("listings.csv").rename("train.csv")
    town.to_csv("other.csv", index=False)
    with pytest.raises(InputError, match=r"other\.csv, train\.csv"):
        extract("images")
    town.assign(id=town.id + 5).to_csv("test.csv", index=False)
    extract("images")
    assert stored("listings/id") == [str(at) for at in range(1, 11)]


def test_photos_join_by_a_column_or_by_an_oddly_named_id_but_never_by_row_number(town):
    pd.DataFrame({"id": [1, 2], "photo": ["2_front.jpg", "1_front.jpg"]}).to_csv("listings.csv", index=False)
    extract("images")
    assert stored("photos/listing_id")[:2] == ["2", "1"]
    Path("embeddings.h5").unlink()
    town[::-1].rename(columns={"id": "objekt"}).drop(columns="bedrooms").to_csv("listings.csv", index=False)
    assert extract("images").photos_without_listing == []
    Path("embeddings.h5").unlink()
    town[["title", "price"]].to_csv("listings.csv", index=False)
    assert len(extract("images").photos_without_listing) == 5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere/"], "nowhere does not exist"),
        (["images", "--encoders", "resnet5"], 'Closest: "resnet50"'),
        (["images", "--require-gpu"], "--require-gpu cannot be met"),
        (["images", "--id", "idd"], 'Closest: "id"'),
        (["images", "--store", "listings.csv"], "not a Homeworth store"),
    ],
)
def test_bad_input_ends_with_status_2_and_changes_nothing(town, capsys, arguments, message):
    before = {path: path.read_bytes() for path in Path().glob("*.*") if path.is_file()}
    assert main(arguments) == 2
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().glob("*.*") if path.is_file()} == before
