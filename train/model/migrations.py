"""Brings the saved state of an earlier model format up to the present one, as plain data.

Format 1 held class names and whatever attributes those classes had.
"""

from typing import Any

import numpy as np

from train.model.format_1_sales import recovered_sales
from train.state import Record

Fields = dict[str, Any]

# For each class of format 1 that is left: its tag, and the attributes that were renamed or, with None, dropped.
_CLASSES: dict[str, tuple[str, dict[str, str | None]]] = {
    "Agreement": ("agreement", {}),
    "Baseline": ("baseline", {"inputs_": "view_"}),
    "Block": ("components", {}),
    "CatBoostModel": ("catboost file", {}),
    "Cells": ("partition", {}),
    "Comparables": ("comparables", dict.fromkeys(["dated_", "ids_", "y_", "homes_", "days_", "places_"])),
    "Domain": ("domain", {"settings": None}),
    "Embeddings": ("embeddings", {"blocks_": "components_", "components_": "strongest_"}),
    "Formulas": ("formulas", {}),
    "GaussianProcess": (
        "gaussian process",
        {"settings": None, "inputs_": None, "share_": None, "cells_": "partition_"},
    ),
    "History": ("history", {"on_": None}),
    "IdNeighbours": ("id neighbours", {"on_": None, "means_": "targets_"}),
    "Kernel": ("kernel", {"log_sizes": "log_variances"}),
    "Levels": ("levels", {}),
    "LightGbmModel": ("lightgbm file", {}),
    "LinearInputs": ("linear view", {"signals": "with_signals"}),
    "Map": ("map", {}),
    "Market": ("market", {}),
    "Matern": ("matern", {}),
    "Mean": ("mean combiner", {"settings": None, "metric": None, "log": "log_"}),
    "Mlp": ("mlp combiner", {"settings": None, "metric": None, "log": "log_"}),
    "Neighbours": ("neighbours", {}),
    "Novelty": ("novelty", {"limits_": None}),
    "Numbers": ("numbers", {"settings": None}),
    "Points": ("points", {}),
    "Polynomial": ("polynomial", {}),
    "Postcodes": ("postcodes", {}),
    "Ranges": ("ranges", {"reaches_": "scores_"}),
    "RidgeStack": ("ridge combiner", {"settings": None, "metric": None, "log": "log_"}),
    "Scale": ("target scale", {"centre_": "centre", "spread_": "spread", "low_": "low", "high_": "high"}),
    "TargetEncoding": ("target encoding", {}),
    "Trees": ("trees", {}),
    "Triad": ("triad combiner", {"settings": None, "metric": None, "log": "log_"}),
    "WildTargets": ("wild targets", {}),
    "Words": ("words", {}),
    "XgBoostModel": ("xgboost file", {}),
}
# The attribute that is empty, false or absent in a step that found nothing to do.
_ACTIVE_IF = {
    "Agreement": "pairs_",
    "Formulas": "formulas",
    "History": "on_",
    "IdNeighbours": "on_",
    "Market": "variances_",
    "Neighbours": "points_",
    "TargetEncoding": "effects_",
    "WildTargets": "wild_",
    "Words": "axes_",
}
# Format 1 took its prompts from the code of its day.
_ROOMS = {
    "outside": "a photo of the outside of a house",
    "kitchen": "a photo of a kitchen",
    "bathroom": "a photo of a bathroom",
    "bedroom": "a photo of a bedroom",
    "living room": "a photo of a living room",
}
_LOOKS = {
    "condition": ["a photo of a newly renovated home in perfect condition", "a photo of a run-down, outdated home"],
    "finish": ["a photo of an expensive luxury home with high-end finishes", "a photo of a cheap, basic home"],
    "light": ["a photo of a bright home full of daylight", "a photo of a dark, gloomy home"],
    "space": ["a photo of a large, spacious home", "a photo of a small, cramped home"],
    "view": ["a photo of a home with a beautiful view of the sea or mountains", "a photo of a home with no view"],
}


def migrated(version: int, model: Record) -> Record:
    return _renamed(_from_format_1(model.fields)) if version == 1 else model


def _renamed(value: Any) -> Any:
    if isinstance(value, list):
        return [_renamed(each) for each in value]
    if isinstance(value, dict):
        return {name: _renamed(each) for name, each in value.items()}
    if not isinstance(value, Record):
        return value
    tag, names = _CLASSES.get(value.tag, (value.tag, {}))
    fields = {new: _renamed(each) for name, each in value.fields.items() if (new := names.get(name, name))}
    if tag == "kernel":
        fields["look"] = None
    if tag == "linear view":
        fields |= {"bent_": np.zeros(0, dtype=int), "knots_": np.zeros(0)}
    return Record(tag, fields, value.file)


def _from_format_1(old: Fields) -> Record:
    stack = old["stack"].fields
    sales = old["comparables"].fields
    reasons = old["reasons"].fields
    novelty = old["novelty"].fields
    novelty |= {"areas_": {}, "cell_": novelty.get("cell_", 1.0), "near_": novelty.get("near_", np.zeros(0, int))}
    old["ranges"].fields["settings"]["far_km"] = 30.0
    known = {
        "columns_": [],
        "telling_": {},
        "keys_": sales["homes_"],
        "contents_": np.zeros_like(sales["homes_"]),
        "days_": sales["days_"],
        "cells_": np.zeros((len(sales["days_"]), 0), dtype=np.float32),
    }
    conventions: Fields = {"bounds": old["bounds"], "wordless": list(old["bounds"]), "meridian": None, "constants": {}}
    model = {
        "pipeline": _pipeline(stack["pipeline"].fields, novelty["limits_"], reasons["typical_"].fields["vectors"]),
        "combiner": stack["combiner"],
        "known": Record("known homes", known),
        "reasons": _reasons(reasons),
        "promise": None,
        "phrases": Record("phrases", {"weights": {}}),
        "screen": None,
        "conventions": Record("conventions", conventions),
    }
    model["sales"] = recovered_sales(sales, model["pipeline"].fields, model["reasons"].fields["parts"])
    latest = float(np.nanmax(sales["days_"])) if sales["dated_"] else None
    sales |= {"latest_": latest, "traits_": [], "areas_": [], "spread_": 0.0, "off_market_": np.zeros(0, int)}
    return Record("model", model | {name: old[name] for name in ("ranges", "novelty", "comparables", "strengths")})


def _pipeline(old: Fields, flagged_limits: Fields, blocks: Fields) -> Record:
    unknowns = old["unknowns_"].fields
    donor_places = unknowns["donors"].pop("")
    views: Fields = {}
    pipeline = {
        "scale": old["scale"],
        "imputation": Record("imputation", unknowns | {"rarely": 0.05, "donor_places": donor_places}),
        "learners": [_bag(learner, views, learned=old["learned_"]) for learner in old["learners"]],
        "features": Record("feature set", {"steps": _steps(old, flagged_limits, blocks), "views": views}),
    }
    return Record("pipeline", pipeline)


def _bag(learner: Record, views: Fields, *, learned: bool) -> Record:
    """Adds the view that it needs to `views`. Learners of one kind each held a copy of the same one."""
    old = learner.fields
    settings = old["settings"]
    tag = settings["type"].replace("_", " ")
    if not learned:
        return Record("bag", {"name": settings["name"], "view": "trees", "fits": []})
    if learner.tag == "GaussianProcess":
        name = "kernel"
        views[name] = Record("kernel view", {"linear_": old["inputs_"]})
        old["exact_"] = old["share_"] == 0
        fits = [learner]
    elif "inputs_" in old:
        name = "linear"
        views[name] = old["inputs_"]
        fits = [Record(tag, {"weights": old["weights_"], "intercept": old["intercept_"]})]
    else:
        native = learner.tag == "CatBoost" and settings["native_categories"]
        name = "trees with categories" if native else "trees"
        views[name] = Record("category tree view" if native else "tree view")
        device = {"device": "+".join(old["devices_"])} if "devices_" in old else {}
        fits = [Record(tag, {"model": model} | device) for model in old["models_"]]
    return Record("bag", {"name": settings["name"], "view": name, "fits": fits})


def _steps(pipeline: Fields, flagged_limits: Fields, blocks: Fields) -> list[Record]:
    old = {step.tag: step.fields for step in pipeline["steps"]}
    meanings = pipeline["domain_columns"]
    sale_time = old["SaleDate"] | {"meanings": meanings, "latest_cells_": old["SaleYear"]["latest_"]}
    steps = [
        Record("limits", {"meanings": meanings, "limits_": _training_limits(flagged_limits, old)}),
        Record("sale time", sale_time),
        _photo_pooling(old["Embeddings"]["settings"]["leave_out"], blocks),
    ]
    for step in pipeline["steps"]:
        sign = step.fields.get(_ACTIVE_IF[step.tag]) if step.tag in _ACTIVE_IF else True
        if step.tag not in ("SaleDate", "SaleYear") and (isinstance(sign, np.ndarray) or sign):
            _complete(step, meanings)
            steps.append(step)
    return steps


def _complete(step: Record, meanings: Fields) -> None:
    fields = step.fields
    match step.tag:
        case "Domain":
            fields["meanings"] = meanings
            fields["last_year_"] = None
        case "Numbers":
            fields["most_skew"] = fields["settings"]["skew"]
        case "Market":
            fields["settings"]["least_sales"] = 1
        case "Neighbours":
            fields["days_"] = _neighbours_days(fields)
        case "IdNeighbours":
            fields["homes_"] = np.zeros(len(fields["ids_"]), dtype=np.uint64)
            fields["days_"] = np.full(len(fields["ids_"]), -np.inf)
        case "Words":
            rarities = fields.pop("rarities_")
            fields["vocabularies_"] = {
                name: Record("vocabulary", {"terms": terms, "rarities": rarities[name], "paired_words": 30})
                for name, terms in fields.pop("terms_").items()
            }
            fields |= {"weights_": {}, "least_known_": {}}
        case "Embeddings":
            fields |= {"blend_": {}, "usual_": None}
        case "Agreement":
            fields["blocks_"] = [f"agreement/{text}" for _, text in fields.pop("pairs_")]


def _training_limits(with_margins: Fields, steps: Fields) -> Fields:
    """Each number's least and greatest, which the baseline's inputs hold, in logs for a skewed one."""
    inputs = steps["Baseline"]["inputs_"].fields
    limits = dict(with_margins)
    for name, low, high in zip(inputs["names_"], inputs["low_"].tolist(), inputs["high_"].tolist(), strict=True):
        if name in limits and name in steps["Numbers"]["logged_"]:
            limits[name] = [float(np.expm1(low) * (1 - 1e-12)), float(np.expm1(high) * (1 + 1e-12))]
        elif name in limits:
            limits[name] = [low, high]
    return limits


def _neighbours_days(neighbours: Fields) -> np.ndarray:
    """The date of each of its points, from their last coordinate, which grew evenly from the year 2000."""
    per_year = neighbours["street_"] * neighbours["settings"]["streets_a_year"]
    if not neighbours["dated_"] or not per_year:
        return np.full(len(neighbours["points_"]), -np.inf)
    return np.round((neighbours["points_"][:, 2].astype(float) / per_year + 30) * 365.2425)


def _photo_pooling(leave_out: list[str], blocks: Fields) -> Record:
    widths = {name: vectors.shape[1] for name, vectors in blocks.items() if name.startswith("photos/")}
    prompted = [name.split("/")[1] for name in widths if name.count("/") == 2]
    prompts = {encoder: Record("prompts", {"rooms": _ROOMS, "looks": _LOOKS, "vectors": None}) for encoder in prompted}
    return Record("photo pooling", {"leave_out": leave_out, "widths_": widths, "prompts_": prompts})


def _reasons(old: Fields) -> Record:
    typical = old["typical_"].fields | {"horizons": np.array([np.inf]), "photo_sets": np.array([-1])}
    parts = {}
    for name, covered in old["parts_"].items():
        if name == "photos":
            covered = [["photo_sets", ""]]
        elif ["days", ""] in covered:
            covered = [*covered, ["horizons", ""]]
        inputs = [
            Record("input", {"field": field, "key": key, "typical": typical[field][key] if key else typical[field]})
            for field, key in covered
        ]
        parts[name] = Record("part", {"inputs": inputs})
    return Record("reasons", {"parts": parts, "base": old["base_"], "groups": {name: [name] for name in parts}})
