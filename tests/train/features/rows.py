"""Rows for trying one step at a time."""

from dataclasses import replace

import numpy as np

from train.config.layers import ConfigLayers
from train.features.step import Target
from train.rows.blocks import BlockKey
from train.rows.homes import Homes, group_folds

SETTINGS = ConfigLayers.read(None, {}).for_rows(0).features


def homes(size=None, ids=None, numbers=None, categories=None, vectors=None):
    numbers = {name: np.array(values, dtype=float) for name, values in (numbers or {}).items()}
    categories = {name: np.array(values, dtype=object) for name, values in (categories or {}).items()}
    vectors = {BlockKey(name): values for name, values in (vectors or {}).items()}
    size = size or len(next(iter(numbers.values() or categories.values()), ids))
    ids = np.array([str(id_) for id_ in (range(size) if ids is None else ids)], dtype=object)
    return replace(Homes.blank(size), ids=ids, homes=ids, numbers=numbers, categories=categories, vectors=vectors)


def learn(step, rows, y=None):
    y = np.zeros(len(rows)) if y is None else np.array(y, dtype=float)
    return step.fit_transform(rows, Target(y, group_folds(rows.groups, 5, 0)))
