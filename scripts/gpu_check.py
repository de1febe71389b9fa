"""Checks and times every CUDA path in one run, with no network. The weights are seeded and RANDOM, the data generated.

    python scripts/gpu_check.py [--device cpu] [--photos N] [--rows N] [--only photos,texts,memory,compiled,boosters]

`--device cpu` rehearses the script. Exit status 1 means that a check failed, or could not run for want of a package.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # so that it runs in a checkout that is not installed
os.environ["HF_HUB_OFFLINE"] = "1"

from scripts.town import draw_house, town_listings
from shared.cli.output import aligned
from shared.machine.threads import thread_budget

_CHECKED = 160
_STOCK_PHOTOS = 3_000


def _has(package: str) -> bool:
    if not find_spec(package):
        print(f"NOT RUN: what needs {package}, which is not installed", flush=True)
    return bool(find_spec(package))


def _gpu_failed(problem: str) -> None:
    raise SystemExit(f"FAILED on the GPU: {problem}")


def check_photos(scratch: Path, options: argparse.Namespace) -> bool:
    from scripts import random_checkpoints as made
    from scripts import stock
    from scripts.compare import agreement, run_extract

    (photos := scratch / "town" / "images").mkdir(parents=True)
    with ThreadPoolExecutor(thread_budget()) as pool:
        list(
            pool.map(
                lambda at: draw_house(at % 10 / 10, at, (770, 575)).save(photos / f"{at}.jpg"), range(options.photos)
            )
        )
    checkpoints = {
        "resnet50": made.timm_checkpoint(scratch / "resnet50", "resnet50.a1_in1k"),
        "convnext": made.timm_checkpoint(scratch / "convnext", "convnext_tiny.fb_in22k_ft_in1k"),
        "siglip2": made.siglip_checkpoint(scratch / "siglip2", small=False),
    }
    if _has("open_clip"):
        checkpoints["clip"] = made.clip_checkpoint(scratch / "clip", small=False)
    files = sorted(photos.iterdir())
    exact = {name: stock.photo_vectors(folder, files[:_CHECKED])[0] for name, folder in checkpoints.items()}
    timed = files[:_STOCK_PHOTOS]
    seconds = {
        name: stock.photo_vectors(folder, timed, options.device, thread_budget())[1]
        for name, folder in checkpoints.items()
    }
    variants = [("tuned", checkpoints, "auto"), ("plain", checkpoints, "torch")]
    variants += [("CLIP alone", {"clip": checkpoints["clip"]}, "auto")] if "clip" in checkpoints else []
    device = ["--device", options.device, *(["--require-gpu"] if options.device == "cuda" else [])]
    rows = [["", "photos a second", "stock", "times", "least cosine"]]
    agree = "clip" in checkpoints
    for label, chosen, runtime in variants:
        run = run_extract("photos", chosen, photos, *device, "--runtime", runtime)
        print(f"-- {label}\n{run.printed}", flush=True)
        least, sound = zip(*(agreement(run.vectors[name][:_CHECKED], exact[name]) for name in chosen), strict=True)
        stock_rate = len(timed) / sum(seconds[name] for name in chosen)
        rows.append(
            [label, f"{run.rate:,.1f}", f"{stock_rate:,.1f}", f"{run.rate / stock_rate:.1f}", f"{min(least):.4f}"]
        )
        agree &= all(sound) and bool(re.search(rf"(?m)^  device +{options.device} \((?!.*GPU failed)", run.printed))
    print(aligned(rows))
    return agree


def check_compiled(scratch: Path, options: argparse.Namespace) -> bool:
    """What torch.compile costs and saves, which says how long a job must be to repay it."""
    from extract.runtimes.device import choose_device
    from extract.runtimes.runner import Runner
    from extract.runtimes.with_torch import TorchRuntime
    from scripts.compare import agreement

    device = choose_device(options.device, require_gpu=options.device == "cuda")
    tower = _resnet(scratch)
    pixels = np.stack([tower.view(draw_house(at % 10 / 10, at)) for at in range(device.photos_per_batch(10**6))])
    rows = [["resnet50", "first batch, s", "photos a second"]]
    vectors = []
    batches = 1 + options.photos // 400
    for compiled_rows in (0, len(pixels)):
        runner = Runner(TorchRuntime(tower.network, device, compiled_rows), _gpu_failed)
        start = time.perf_counter()
        vectors.append(runner(pixels).astype(np.float32))
        warm = time.perf_counter()
        for _ in range(batches):
            runner(pixels)
        rows.append(
            [runner.mode.runtime, f"{warm - start:.1f}", f"{batches * len(pixels) / (time.perf_counter() - warm):,.1f}"]
        )
    print(aligned(rows))
    return agreement(*vectors)[1] and runner.mode.runtime == "torch.compile"


def _resnet(scratch: Path) -> Any:
    from extract.encoders.choice import Choice
    from extract.encoders.loading import load_photo_tower
    from scripts.random_checkpoints import timm_checkpoint

    return load_photo_tower(Choice("resnet50", str(timm_checkpoint(scratch, "resnet50.a1_in1k")), True).fetch())


def check_texts(scratch: Path, options: argparse.Namespace) -> bool:
    from extract.encoders.choice import Choice
    from extract.encoders.loading import load_text_tower
    from extract.inference.texts import TextPipeline
    from extract.runtimes.device import choose_device
    from extract.runtimes.runner import Runner
    from extract.runtimes.with_torch import TorchRuntime
    from scripts import random_checkpoints as made
    from scripts import stock
    from scripts.compare import agreement

    titles = town_listings(options.photos + 4)[0].title.tolist()
    texts = [" ".join(titles[at : at + 1 + at % 4]) for at in range(options.photos)]
    makers = {"deberta": made.deberta_checkpoint, "minilm": made.bert_checkpoint}
    makers |= {"clip": made.clip_checkpoint} if _has("open_clip") else {}
    device = choose_device(options.device, require_gpu=options.device == "cuda")
    rows = [["", "device", "precision", "least cosine", "texts a second"]]
    agree = "clip" in makers
    for name, make in makers.items():
        folder = make(scratch / name, small=False)
        tower = load_text_tower(Choice(name, str(folder), True).fetch())
        assert tower
        runner = Runner(TorchRuntime(tower.network, device), _gpu_failed)
        pipeline = TextPipeline(name, tower.tokenizer, runner, device, 0)
        start = time.perf_counter()
        batches = pipeline.run((str(at), text) for at, text in enumerate(texts))
        ours = {key: vector for batch in batches for key, vector in zip(*batch.vectors[name], strict=True)}
        rate = len(texts) / (time.perf_counter() - start)
        exact = stock.text_vectors(folder, texts[:_CHECKED])
        least, sound = agreement(np.stack([ours[str(at)] for at in range(len(exact))]), exact)
        rows.append([name, runner.mode.device, runner.mode.precision, f"{least:.4f}", f"{rate:,.0f}"])
        agree &= sound and runner.mode.device == options.device
    print(aligned(rows))
    return agree


def check_memory(scratch: Path, options: argparse.Namespace) -> bool:
    """Runs really out of GPU memory, under a cap on this process alone, and must give the same vectors."""
    import torch

    from extract.runtimes.device import choose_device
    from extract.runtimes.runner import Runner
    from extract.runtimes.with_torch import TorchRuntime
    from scripts.compare import agreement

    if options.device != "cuda":
        print("NOT RUN: it needs a GPU")
        return True
    tower = _resnet(scratch)
    runner = Runner(TorchRuntime(tower.network, choose_device("cuda", require_gpu=True)), _gpu_failed)
    pixels = np.stack([tower.view(draw_house(at % 10 / 10, at)) for at in range(256)])
    roomy = runner(pixels).astype(np.float32)
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction((500 << 20) / torch.cuda.get_device_properties(0).total_memory)
    least, sound = agreement(runner(pixels), roomy)
    halved = torch.cuda.memory_stats()["num_ooms"]
    print(f"ran out of memory {halved} times; least cosine to the unhalved batch {least:.4f}")
    return sound and halved > 0


def check_boosters(scratch: Path, options: argparse.Namespace) -> bool:
    if not _has("pydantic"):
        return False
    from train.config.layers import ConfigLayers
    from train.learners.booster import Booster, Fit
    from train.learners.registry import LEARNERS

    random = np.random.default_rng(0)
    x = random.normal(size=(options.rows, 40)).astype(np.float32)
    y = x[:, 0] * x[:, 1] + np.sin(2 * x[:, 2]) + x[:, 3:10].sum(axis=1) / 3 + random.normal(0, 0.3, len(x))
    split = len(x) * 4 // 5
    learners = ConfigLayers.read(None, {}).for_rows(options.rows).learners
    defaults = {str(each.type): each.params for each in learners if not each.plain}
    rows = [["", "device", "RMSE", "seconds"]]
    agree = True
    for name, learner in LEARNERS.items():
        if not issubclass(learner, Booster):
            continue
        params = {key: value for key, value in defaults.get(name, {}).items() if key not in learner.rounds_names}
        errors = []
        for device in dict.fromkeys(["cpu", options.device]):
            start = time.perf_counter()
            try:
                model = learner.library.fit(
                    Fit(x[:split], y[:split], params, 300, 0, thread_budget(), device == "cuda")
                )
            except Exception as error:
                print(f"FAILED: {name} on {device}: {error}")
                agree = False
                continue
            errors.append(float(np.sqrt(np.mean((model.predict(x[split:]) - y[split:]) ** 2))))
            rows.append([name, device, f"{errors[-1]:.4f}", f"{time.perf_counter() - start:.1f}"])
        agree &= bool(errors) and errors[-1] < 1.1 * errors[0]
    print(f"{split:,} rows, 300 rounds\n{aligned(rows)}")
    return agree


CHECKS = {
    "photos": check_photos,
    "texts": check_texts,
    "memory": check_memory,
    "compiled": check_compiled,
    "boosters": check_boosters,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--photos", type=int, default=12_000, help="how many photos and texts")
    parser.add_argument("--rows", type=int, default=250_000, help="how many rows for the boosters")
    parser.add_argument("--only", type=lambda text: text.split(","), default=list(CHECKS))
    options = parser.parse_args()
    if len(options.only) == 1:
        print(f"\n== {options.only[0]} on {options.device} (random weights, generated data)", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["HOMEWORTH_CACHE"] = f"{scratch}/cache"
            return 0 if CHECKS[options.only[0]](Path(scratch), options) else 1
    # A process each: a CUDA fault poisons its own, and torch never meets LightGBM.
    failed = [name for name in options.only if subprocess.call([sys.executable, *sys.argv, "--only", name])]
    print(f"\nFailed or incomplete: {', '.join(failed)}" if failed else f"\nEvery check passed on {options.device}.")
    return 1 if failed else 0


if __name__ == "__main__":
    raise SystemExit(main())
