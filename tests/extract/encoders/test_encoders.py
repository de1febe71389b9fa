import os
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from PIL import Image
from safetensors.torch import load_file, save_file

from extract.encoders.checkpoint import Checkpoint, Unavailable
from extract.encoders.choice import DEFAULTS, Choice
from extract.job import extract
from extract.runtimes import with_openvino
from extract.runtimes.runner import cosines
from scripts import random_checkpoints, stock
from scripts.town import draw_house, write_town
from shared.errors import InputError
from shared.store.reader import read_vectors, stored_blocks
from shared.store.texts import text_digest

TEXTS = ["Cottage", "House, luxury designer interior", "bright, updated rooms " * 15, "Château à vendre 🏠"]


def write_listings(sizes):
    Path("images").mkdir()
    for at, size in enumerate(sizes):
        draw_house(at / len(sizes), at, size).save(f"images/{at}.jpg")
    pd.DataFrame({"id": range(len(TEXTS)), "title": [text.strip() for text in TEXTS]}).to_csv(
        "listings.csv", index=False
    )


def least_cosine(name, folder):
    """Between the store's vectors and those of the library's own float32 model and transform."""
    found = []
    with h5py.File("embeddings.h5") as store:
        if name in store["photos"]:
            paths = [Path(path) for path in store["photos/path"].asstr()]
            found += [*cosines(store["photos"][name][:], stock.photo_vectors(folder, paths)[0])]
        if name in store["texts"]:
            by_digest = {text_digest(text.strip()): text for text in TEXTS}
            texts = [by_digest[digest] for digest in store["texts/digest"].asstr()]
            found += [
                *cosines(store["texts"][name][:], stock.text_vectors(folder, texts, 512 if name == "deberta" else 256))
            ]
        if name in store["prompts"]:
            found += [*cosines(store["prompts"][name][:], stock.text_vectors(folder, store["prompts/text"].asstr()[:]))]
    return np.min(found)


@pytest.mark.parametrize(("runtime", "bfloat16"), [("torch", False), ("torch", True), ("auto", False)])
def test_every_family_matches_its_library(toys, toy_defaults, monkeypatch, runtime, bfloat16):
    monkeypatch.setattr("extract.runtimes.with_torch.cpu_has_bfloat16", lambda: bfloat16)
    write_listings([(384, 288), (200, 333), (90, 60)])
    summary = extract("images", runtime=runtime, precision="auto" if bfloat16 else "fp32")
    converted = runtime == "auto" and with_openvino.installed()
    assert {mode.runtime for mode in summary.modes.values()} == {"OpenVINO" if converted else "torch"}
    precisions = {name: mode.precision for name, mode in summary.modes.items()}
    assert precisions.pop("resnet50 on photos") == "float32"  # it bears bfloat16 only once it is optimised
    assert list(precisions.values()) == ["bfloat16" if bfloat16 else "float32"] * 5
    for name, folder in toys.items():
        assert least_cosine(name, folder) > (0.995 if bfloat16 else 0.9999), name


@pytest.mark.parametrize("name", DEFAULTS)
def test_the_real_weights_match_their_library(name):
    choice = Choice(name, DEFAULTS[name][0], named=True)
    if name == "siglip2" and not os.environ.get("HOMEWORTH_TEST_SIGLIP2"):
        pytest.skip("its weights are 1.5 GB: set HOMEWORTH_TEST_SIGLIP2=1")
    try:
        folder = choice.fetch().folder
    except Unavailable as error:
        pytest.skip(str(error))
    write_listings([(770, 575), (3024, 4032)])
    extract("images", encoders=[name])
    assert least_cosine(name, folder) >= 0.995


@pytest.mark.parametrize("architecture", ["test_convnext", "convnext_atto", "convnextv2_atto"])
def test_each_kind_of_convnext_matches_in_usual_and_leftover_batches(architecture):
    folder = random_checkpoints.timm_checkpoint(Path("net"), architecture)
    write_listings([(96, 64 + at) for at in range(5)])
    extract("images", encoders=["net"], precision="fp32")
    assert least_cosine("net", folder) > 0.9999


def test_siglip_embeds_the_whole_frame_and_the_prompts_and_no_text():
    folder = random_checkpoints.siglip_checkpoint(Path("net"), small=True)
    write_listings([(384, 288), (100, 333)])
    modes = extract("images", encoders=["siglip2=net"], precision="fp32").modes
    assert list(modes) == ["siglip2 on photos"]
    assert modes["siglip2 on photos"].runtime == ("OpenVINO" if with_openvino.installed() else "torch")
    assert [kind for kind, blocks in stored_blocks(Path("embeddings.h5")).items() if blocks] == ["photos", "prompts"]
    assert least_cosine("siglip2", folder) > 0.9999


@pytest.mark.parametrize("name", ["minilm", "clip"])
def test_the_end_of_a_long_text_counts_except_in_a_store_that_began_by_cutting_it_off(toys, monkeypatch, name):
    start = "bright, updated rooms " * 70
    texts = [start + ending * 30 for ending in ("luxury designer interior ", "needs work ")]

    def vectors(store, rows):
        pd.DataFrame({"id": [1, 2], "title": texts})[:rows].to_csv("listings.csv", index=False)
        extract(
            listings="listings.csv",
            store=store,
            encoders=[f"{name}={toys[name]}"],
            runtime="torch",
            precision="fp32",
            roles={"title": "text"},
        )
        return read_vectors(store, name, "texts").to_numpy()

    with monkeypatch.context() as older:
        older.setattr(Choice, "on_disk", lambda self: Checkpoint(name, self.source, toys[name], reads_windows=False))
        vectors("old.h5", 1)
    assert cosines(vectors("old.h5", 2), stock.text_vectors(toys[name], texts)).min() > 0.9999
    whole = vectors("new.h5", 2)
    assert np.abs(whole[0] - whole[1]).max() > 0.02
    old, new = (stored_blocks(Path(store))["texts"][name].fingerprint for store in ("old.h5", "new.h5"))
    assert (old == new, new.serves(old), old.serves(new)) == (False, True, False)


def test_a_transformers_vision_model_by_folder():
    config = transformers.ViTConfig(hidden_size=32, num_hidden_layers=1, num_attention_heads=2, image_size=32)
    model, processor = (
        transformers.ViTModel(config, add_pooling_layer=False).eval(),
        transformers.ViTImageProcessor(size=32),
    )
    model.save_pretrained("my-vit")
    processor.save_pretrained("my-vit")
    write_town(Path(), 1)
    extract("images", encoders=["my-vit"])
    with torch.no_grad(), h5py.File("embeddings.h5") as store:
        exact = model(**processor(Image.open("images/1_front.jpg"), return_tensors="pt")).last_hidden_state[:, 0]
        assert cosines(store["photos/my-vit"][:], exact.numpy())[0] > 0.995


@pytest.mark.parametrize("damage", ["no weights", "cut", "a layer missing"])
def test_random_weights_never_stand_in(toys, damage):
    weights = Path(shutil.copytree(toys["minilm"], "broken")) / "model.safetensors"
    if damage == "no weights":
        weights.unlink()
    elif damage == "cut":
        weights.write_bytes(weights.read_bytes()[:5000])
    else:
        save_file({key: value.clone() for key, value in load_file(weights).items() if "layer.1" not in key}, weights)
    write_town(Path(), 2)
    with pytest.raises(InputError, match='"broken" is not available'):
        extract("images", encoders=["broken"])
    assert not Path("embeddings.h5").exists()


def test_a_fingerprint_follows_the_weights_and_not_their_folder(toys):
    copy = Path(shutil.copytree(toys["minilm"], "copy"))

    def fingerprint(folder):
        return Choice("x", str(folder), named=True).fetch().fingerprint("texts")

    assert fingerprint(copy) == fingerprint(toys["minilm"])
    (copy / "sentence_bert_config.json").write_text('{"max_seq_length": 16}')
    assert fingerprint(copy) != fingerprint(toys["minilm"])


@pytest.mark.skipif(not with_openvino.installed(), reason="OpenVINO is installed on x86-64 Linux only")
def test_a_converted_model_is_kept_runs_without_torch_and_continues_a_torch_store(toys, monkeypatch):
    monkeypatch.setenv("HOMEWORTH_CACHE", "own cache")
    encoders = [f"resnet50={toys['resnet50']}"]
    write_listings([(384, 288)])
    extract("images", encoders=encoders, runtime="torch")
    for at in (1, 2):  # converted, then converted again because the kept file is damaged
        draw_house(0.5, at).save(f"images/{at}.jpg")
        assert extract("images", encoders=encoders).modes["resnet50 on photos"].runtime == "OpenVINO"
        if at == 1:
            next(Path("own cache").rglob("model.bin")).write_bytes(b"cut")
    draw_house(0.5, 3).save("images/3.jpg")
    code = "import sys; from extract.command import main\n"
    code += f"sys.exit(main(['images', '--profile', '--encoders', {encoders[0]!r}]) or 'torch' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert all(
        phrase in done.stdout for phrase in ["1 done", "OpenVINO", "decode", "run resnet50 on photos", "publish"]
    )
    assert least_cosine("resnet50", toys["resnet50"]) >= 0.995
