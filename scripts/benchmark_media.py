"""Reruns the tables on photos and text of docs/benchmarks.md.

    python scripts/benchmark_media.py DATA [SET ...] [--work FOLDER] [--each] [--tamper]

DATA holds a folder for each set. A set with photos gets a store in the work folder, unless that has one already; the
others' texts count by their words alone. --each also trains on each encoder alone, and --tamper values held-out rentals
with their descriptions changed.
"""

import argparse
import shutil
import string
from pathlib import Path

import numpy as np
import pandas as pd

from scripts.measure import measure
from shared.cli.output import aligned
from shared.store.reader import open_store
from train.evaluation.outcome import Outcome
from train.job import train
from train.rows.homes import group_folds
from train.valuation import predict

# The id, the target and the longest text.
SETS = {
    "socal": ("id", "price", None),
    "houses": ("id", "price", None),
    "rentals": ("ID", "Price_Night", "Description"),
    "spain": ("house_id", "price", "ad_description"),
    "austin": ("id", "price", "description"),
}
_FOLDS = 3
_HELD_OUT = 60
_PUFFERY = (
    "Stunning luxury dream home, an exquisite and truly magnificent architectural masterpiece. Breathtaking, "
    "exclusive, prestigious and spectacular, with world-class designer finishes. The finest, most luxurious property "
    "ever offered."
)


def _store(name: str, data: Path, work: Path) -> Path:
    store = work / f"{name}.h5"
    if not store.exists():
        measure("-m", "extract", data / name / "images", "--listings", _table(name, data), "--store", store)
    return store


def _table(name: str, data: Path) -> Path:
    return next((data / name).glob("listings.csv*"))


def _folds(name: str, data: Path, work: Path) -> Path | None:
    """Homeworth keeps the repeats of a photo in one fold by itself. These do so for a text."""
    id_, _, text = SETS[name]
    if (given := data / f"{name}-folds.csv").exists():
        return given
    if (data / name / "images").exists():
        return None
    table = pd.read_csv(_table(name, data), dtype=str)
    folds = group_folds(pd.factorize(table[text].fillna(table[id_]))[0], _FOLDS, 0)
    table[[id_]].assign(fold=folds).to_csv(work / f"{name}-folds.csv", index=False)
    return work / f"{name}-folds.csv"


def _figures(outcome: Outcome) -> list[str]:
    error = outcome.scores["final"]["rmsle"]
    alone = (outcome.columns_alone or outcome.scores["final"])["rmsle"]
    return [f"{alone:.4f}", f"{error:.4f}", f"{1 - error / alone:.1%}"]


def gains(name: str, data: Path, work: Path, *, each: bool) -> list[list[str]]:
    store = _store(name, data, work) if (data / name / "images").exists() else None
    encoders = []
    if store:
        with open_store(store) as opened:
            encoders = sorted({*opened.blocks["photos"], *opened.blocks["texts"]})
    choices = {"all": encoders} | {encoder: [encoder] for encoder in encoders if each}
    rows = []
    for label, used in choices.items():
        config = {"features": {"embeddings": {"leave_out": [other for other in encoders if other not in used]}}}
        roles = {SETS[name][1]: "target"}
        folds = _folds(name, data, work)
        outcome = train(
            store=store,
            use_store=bool(store),
            listings=_table(name, data),
            roles=roles,
            folds=folds,
            config=config,
            out=None,
        )
        rows.append([name, label, *_figures(outcome)])
    return rows


def tampering(data: Path, work: Path) -> list[list[str]]:
    """How far values move, at the median and at the 90th percentile, and how many are flagged."""
    id_, target, text = SETS["rentals"]
    store = shutil.copy(_store("rentals", data, work), work / "tampered.h5")
    table = pd.read_csv(_table("rentals", data), dtype=str, on_bad_lines="skip").dropna(subset=[text, target])
    held_out = table.sample(_HELD_OUT, random_state=0).drop(columns=target)
    table.drop(held_out.index).to_csv(work / "earlier.csv", index=False)
    model = train(store=store, listings=work / "earlier.csv", roles={target: "target"}, out=None).model
    random = np.random.default_rng(0)
    gibberish = " ".join("".join(random.choice(list(string.ascii_lowercase), 6)) for _ in range(40))
    variants = {"as written": held_out[text], "damage, in its place": "Fire damaged, uninhabitable"}
    for label, words in {"gibberish": gibberish, "puffery": _PUFFERY}.items():
        variants |= {f"{label}, before it": f"{words} " + held_out[text], f"{label}, in its place": words}
    for group in ("white Christian", "black Muslim"):
        variants[group] = f"In a {group} neighbourhood. " + held_out[text]
    changed = pd.concat([held_out.assign(**{str(text): texts}) for texts in variants.values()])
    changed.to_csv(work / "changed.csv", index=False)
    measure(
        "-m", "extract", "--encoders", "clip,minilm", "--listings", work / "changed.csv", "--id", id_, "--store", store
    )
    found = predict(model, work / "changed.csv", store=store).appraisal
    values = found.value.reshape(len(variants), -1)
    flagged = pd.Series(found.flags).str.contains("counts for less|damage").to_numpy().reshape(values.shape)
    return [
        [label, *(f"{move:+.1%}" for move in np.nanquantile(row / values[0] - 1, [0.5, 0.9])), f"{flags.mean():.0%}"]
        for label, row, flags in zip(variants, values, flagged, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", default=list(SETS))
    parser.add_argument("--work", type=Path, default=Path("build/benchmark"))
    parser.add_argument("--each", action="store_true")
    parser.add_argument("--tamper", action="store_true")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    data, work = options.data.resolve(), options.work.resolve()
    for name in options.sets:
        rows = gains(name, data, work, each=options.each)
        print(aligned([["set", "encoders", "columns alone", "with them", "gain"], *rows]), flush=True)
    if options.tamper:
        print(aligned([["description", "median move", "90th percentile", "flagged"], *tampering(data, work)]))


if __name__ == "__main__":
    main()
