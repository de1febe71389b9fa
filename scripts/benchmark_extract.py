"""Times the real `python -m extract` on the CPU beside its peers, and compares every vector with float32.

    pip install '.[benchmark]'
    python scripts/benchmark_extract.py PHOTO_FOLDER TABLE_WITH_TITLES [--only photos,large,texts]
                                        [--precision-on FOLDER ...]

Rates include decoding and leave out loading the models and their first use.
The 12-megapixel photos are mosaics of the folder's.
If DeBERTa's weights cannot be had, its architecture is timed with RANDOM weights, and labelled so.
"""

import argparse
import os
import statistics
import tempfile
import time
import warnings
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from extract.encoders.checkpoint import Unavailable
from extract.runtimes.with_torch import cpu_has_bfloat16
from scripts import random_checkpoints, stock
from scripts.compare import (
    agreement,
    distinct_photos,
    distinct_titles,
    real_checkpoint,
    real_photo_checkpoints,
    run_extract,
    titles_table,
)
from scripts.measure import ROUNDS, seconds
from shared.cli.output import aligned
from shared.store.texts import prepared_text, text_digest

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
_GFLOP_A_PHOTO = 26


def _ceiling(dtype: torch.dtype) -> float:
    """Photos a second, if all their arithmetic ran as fast as a large matrix product."""
    matrix = torch.randn(2048, 2048).to(dtype)
    return 2 * 2048**3 / min(seconds(lambda: matrix @ matrix) for _ in range(8)) / 1e9 / _GFLOP_A_PHOTO


def _onnx_seconds(checkpoint: Path, files: list[Path], scratch: Path) -> float:
    """The stock loop on ONNX Runtime, at batch 8."""
    import onnxruntime

    model, transform = stock.photo_model(checkpoint)
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        names = {"input_names": ["pixels"], "dynamic_axes": {"pixels": {0: "photos"}}}
        torch.onnx.export(model, (torch.zeros(8, 3, 224, 224),), scratch / "model.onnx", dynamo=False, **names)
    session = onnxruntime.InferenceSession(scratch / "model.onnx")
    return seconds(
        lambda: [session.run(None, {"pixels": batch.numpy()}) for batch in stock.loader(files, transform, 8, 2)]
    )


def photos(folder: Path, scratch: Path) -> None:
    checkpoints = real_photo_checkpoints()
    variants = {"Homeworth": [], "  --runtime torch": ["--runtime", "torch"]}
    variants |= {"  --precision fp32": ["--precision", "fp32"]} if cpu_has_bfloat16() else {}
    first_use = run_extract("photos", checkpoints, folder, "--device", "cpu")  # converts and checks each model
    files = [folder / key for key in first_use.keys]
    rates = defaultdict[str, list[float]](list)
    for _ in range(ROUNDS):
        runs = {
            label: run_extract("photos", checkpoints, folder, "--device", "cpu", *options)
            for label, options in variants.items()
        }
        onnx = sum(_onnx_seconds(checkpoint, files, scratch) for checkpoint in checkpoints.values())
        exact = {name: stock.photo_vectors(checkpoint, files, workers=2) for name, checkpoint in checkpoints.items()}
        peers = {
            "stock": len(files) / sum(taken for _, taken in exact.values()),
            "ONNX": len(files) / onnx,
            "ceiling": _ceiling(torch.bfloat16 if cpu_has_bfloat16() else torch.float32),
        }
        for label, rate in ({label: run.rate for label, run in runs.items()} | peers).items():
            rates[label].append(rate)
    median = {label: statistics.median(each) for label, each in rates.items()}
    rows = [[f"{len(files)} photos", "a second", *(f"x {peer}" for peer in peers), "least cosine", "whole command, s"]]
    for label, run in runs.items():
        least = min(agreement(run.vectors[name], vectors)[0] for name, (vectors, _) in exact.items())
        rows.append(
            [
                label,
                f"{median[label]:.2f}",
                *(f"{median[label] / median[peer]:.2f}" for peer in peers),
                f"{least:.4f}",
                f"{run.seconds:.1f}",
            ]
        )
    print(aligned(rows + [[peer, f"{median[peer]:.2f}", *[""] * 5] for peer in peers]), end="\n\n", flush=True)


def _mosaics(files: list[Path], into: Path) -> Path:
    into.mkdir(parents=True)
    for at in range(64):
        mosaic = Image.new("RGB", (4032, 3024))
        for tile, file in enumerate(np.random.default_rng(at).choice(len(files), 25)):
            mosaic.paste(Image.open(files[file]).resize((807, 605)), (tile % 5 * 807, tile // 5 * 605))
        mosaic.save(into / f"{at}.jpg", quality=92)
    return into


def precision(folder: Path) -> None:
    """Half precision's worst cases are rare, so this takes thousands of photos, with our float32 as reference."""
    checkpoints = real_photo_checkpoints()
    half, exact = (run_extract("photos", checkpoints, folder, "--precision", each) for each in ("auto", "fp32"))
    least = [f"{name} {agreement(half.vectors[name], exact.vectors[name])[0]:.4f}" for name in checkpoints]
    print(f"{folder}: {len(half.keys):,} photos at {half.rate:.1f} a second. Least cosine: {', '.join(least)}")


def _text_peer(name: str, folder: Path) -> tuple[str, Callable[[list[str]], Any]]:
    if name == "minilm":
        from sentence_transformers import SentenceTransformer

        return "sentence-transformers", SentenceTransformer(str(folder), device="cpu").encode
    if name == "clip":
        import open_clip

        clip = open_clip.create_model(f"local-dir:{folder}").eval()
        return "encode_text", lambda texts: torch.cat(
            [clip.encode_text(part) for part in open_clip.tokenize(texts).split(32)]
        ).numpy()
    import transformers

    model = transformers.AutoModel.from_pretrained(folder, dtype=torch.float32).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)

    def batch(texts: list[str]) -> np.ndarray:
        tokens = tokenizer(texts, padding=True, truncation=True, max_length=512, return_tensors="pt")
        mask = tokens["attention_mask"][..., None]
        return ((model(**tokens).last_hidden_state * mask).sum(dim=1) / mask.sum(dim=1)).numpy()

    return "a padded loop", lambda texts: np.concatenate(
        [batch(texts[at : at + 32]) for at in range(0, len(texts), 32)]
    )


@torch.no_grad()
def texts(table: Path, scratch: Path) -> None:
    titles = distinct_titles(table)
    try:
        deberta = ("deberta", real_checkpoint("deberta"))
    except Unavailable:
        deberta = ("deberta (RANDOM weights)", random_checkpoints.deberta_checkpoint(scratch / "deberta", small=False))
    # Every other text is a description, made of up to eight titles.
    mixed = [" ".join(titles[8 * at : 8 * at + 1 + at % 2 * (at // 2 % 8)]) for at in range(128)]
    rows = [["texts a second", "Homeworth", "peer", "", "times", "least cosine"]]
    for (label, folder), sample, timed in (
        (("minilm", real_checkpoint("minilm")), titles[:4_000], 4_000),
        (("clip", real_checkpoint("clip")), titles[:1_500], 192),
        (deberta, mixed, 128),
    ):
        name = label.split()[0]
        sample = list(map(prepared_text, sample))
        run = run_extract(
            "texts", {name: folder}, "--listings", titles_table(sample, scratch / "texts.csv"), "--device", "cpu"
        )
        peer, encode = _text_peer(name, folder)
        start = time.perf_counter()
        exact = encode(sample[:timed])
        rate = timed / (time.perf_counter() - start)
        ours = dict(zip(run.keys, run.vectors[name], strict=True))
        least = agreement(np.stack([ours[text_digest(text)] for text in sample[:timed]]), exact)[0]
        rows.append([label, f"{run.rate:,.1f}", f"{rate:,.1f}", peer, f"{run.rate / rate:.1f}", f"{least:.4f}"])
    print(aligned(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("titles", type=Path)
    parser.add_argument("--only", type=lambda text: text.split(","), default=["photos", "large", "texts"])
    parser.add_argument("--precision-on", type=Path, nargs="+", default=[], metavar="FOLDER")
    options = parser.parse_args()
    print(f"{torch.cpu.get_capabilities()['cpu_name']}, {'with' if cpu_has_bfloat16() else 'WITHOUT'} bfloat16")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        files = distinct_photos(options.photos, scratch / "small" / "images")
        if "photos" in options.only:
            photos(files[0].parent, scratch)
        if "large" in options.only:
            photos(_mosaics(files, scratch / "large" / "images"), scratch)
        if "texts" in options.only:
            texts(options.titles, scratch)
    for folder in options.precision_on:
        precision(folder.resolve())


if __name__ == "__main__":
    main()
