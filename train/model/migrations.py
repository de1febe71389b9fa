"""Brings the saved state of an earlier model format up to the present one, as plain data."""

from typing import Any

import numpy as np

from train.state import Record


def migrated(version: int, saved: Any) -> dict[str, Any]:
    return _from_format_1(saved.fields) if version == 1 else saved


def _from_format_1(valuer: dict[str, Any]) -> dict[str, Any]:
    stack, bounds = valuer.pop("stack").fields, valuer.pop("bounds")
    pipeline, sales = stack["pipeline"].fields, valuer["comparables"].fields
    steps = {step.tag: step.fields for step in pipeline["steps"]}

    limits = _training_limits(valuer["novelty"].fields.pop("limits_"), steps)
    pipeline["steps"].insert(0, Record("Limits", {"mapped": pipeline["domain_columns"], "limits_": limits}))
    pipeline["unknowns_"].fields["rarely"] = 0.05
    if "points_" in (neighbours := steps.get("Neighbours", {})):
        neighbours["days_"] = _neighbours_days(neighbours)
    if ids := steps.get("IdNeighbours"):
        ids["targets_"] = ids.pop("means_")
        ids |= {"homes_": np.zeros(len(ids["ids_"]), dtype=np.uint64), "days_": np.full(len(ids["ids_"]), -np.inf)}

    valuer["ranges"].fields["settings"].far_km = 30.0
    valuer["novelty"].fields["areas_"] = {}
    reasons = valuer["reasons"].fields
    reasons["typical_"].fields["horizons"] = np.array([np.inf])
    if ["days", ""] in reasons["parts_"].get("market", []):
        reasons["parts_"]["market"].append(["horizons", ""])
    known = {
        "columns_": [],
        "telling_": [],
        "keys_": sales["homes_"],
        "contents_": np.zeros_like(sales["homes_"]),
        "days_": sales["days_"],
        "cells_": np.zeros((len(sales["days_"]), 0), dtype=np.uint16),
    }
    conventions: dict[str, Any] = {"bounds": bounds, "wordless": list(bounds), "meridian": None, "constants": {}}
    return stack | valuer | {"known": Record("KnownHomes", known), "conventions": Record("Conventions", conventions)}


def _training_limits(with_margins: dict[str, list[float]], steps: dict[str, Any]) -> dict[str, list[float]]:
    """Each number's least and greatest, which the baseline's inputs hold, in logs for a skewed one."""
    inputs, limits = steps["Baseline"]["inputs_"].fields, dict(with_margins)
    for name, low, high in zip(inputs["names_"], inputs["low_"].tolist(), inputs["high_"].tolist(), strict=True):
        if name in limits and name in steps["Numbers"]["logged_"]:
            limits[name] = [float(np.expm1(low) * (1 - 1e-12)), float(np.expm1(high) * (1 + 1e-12))]
        elif name in limits:
            limits[name] = [low, high]
    return limits


def _neighbours_days(neighbours: dict[str, Any]) -> np.ndarray:
    """The date of each of its points, from the time that is their last coordinate."""
    per_year = neighbours["street_"] * neighbours["settings"].streets_a_year
    if not neighbours["dated_"] or not per_year:
        return np.full(len(neighbours["points_"]), -np.inf)
    return np.round((neighbours["points_"][:, 2].astype(float) / per_year + 30) * 365.2425)
