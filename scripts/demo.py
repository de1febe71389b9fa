"""The whole job on a generated town, with the real encoders and trainer, and what photos and text added."""

import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from scripts.town import NOTICE, check_free, write_town
from shared.cli.output import aligned

HOMES = 280


def _run(folder: Path, *arguments: str, shown: bool = True) -> None:
    if shown:
        print(f"\n$ python -m {' '.join(arguments)}", flush=True)
    done = subprocess.run([sys.executable, "-m", *arguments], cwd=folder, capture_output=not shown, text=True)
    if done.returncode:
        raise SystemExit(done.stderr or done.returncode)


def _scores(model: Path) -> list[str]:
    final = json.loads((model / "metrics.json").read_text())["scores"]["final"]
    return [f"{final['rmsle']:.3f}", f"{final['mdape']:.1%}"]


def main(folder: Path) -> None:
    check_free(folder)
    print(f"{NOTICE}Drawing {HOMES} homes in {folder}.")
    write_town(folder, HOMES)
    _run(folder, "extract", "--device", "cuda", "--encoders", "fast", "images/")
    _run(folder, "train", "--store", "embeddings.h5")

    print("\nTraining again with less, to compare.", flush=True)
    rows = [["", "RMSLE", "median error"]]
    with tempfile.TemporaryDirectory() as scratch:
        config = Path(scratch, "less.yaml")
        model = Path(scratch, "model")
        for label, left_out in (("columns alone", ["photos", "texts"]), ("with photos", ["texts"])):
            config.write_text(json.dumps({"features": {"embeddings": {"leave_out": left_out}}}))
            _run(folder, "train", "--config", str(config), "--out", str(model), shown=False)
            rows.append([label, *_scores(model)])
    rows.append(["with photos and text", *_scores(folder / "model")])
    print(f"\nOut of sample, on the synthetic town:\n{aligned(rows)}\n\nThe store and the model are in {folder}.")
    command = shlex.join([sys.executable, "-m", "train.serve", str(folder / "model"), "--open"])
    print(f"\nTo value a home of this town in your browser:\n  {command}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
