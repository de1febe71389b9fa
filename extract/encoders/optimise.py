"""Rewrites that make a network faster, or more exact in half precision, each checked against the untouched one."""

from importlib import import_module

import torch

from extract.encoders.towers import PhotoTower, TextTower
from extract.process.memory import plain_memory_errors

_SAME = 0.01  # as a distance between vectors of length 1: a cosine of 0.99995
_REWRITES = {"timm": "extract.encoders.optimise_timm", "open_clip": "extract.encoders.optimise_open_clip"}


@torch.no_grad()
def optimise(tower: PhotoTower | TextTower, library: str) -> bool:
    """Rewrite a tower's network in place, if its library has a rewrite for it.

    Gives False if the rewrite failed or changed the vectors. The tower is then spoiled, and must be loaded again.
    """
    if library not in _REWRITES:
        return True
    network = tower.network
    try:
        with plain_memory_errors():
            rewrite = import_module(_REWRITES[library]).rewrite_for(network)
            if rewrite is None:
                return True
            inputs = tower.sample()
            expected = network(*inputs)
            rewrite(network)
            network.eval().requires_grad_(False)
            return _same(network(*inputs), expected)
    except MemoryError:
        raise
    except Exception:  # rewrites reach into the libraries' layers, which any release may change
        return False


@torch.no_grad()
def keep_pixels_exact(tower: PhotoTower) -> None:
    """Normalise by a whole number and a power of two, which lose nothing in half precision, and leave the rest to
    the first convolution. Rounded pixels tint a white sky, which takes CLIP's cosine down to 0.98."""
    network = tower.network
    stem = next(filter(_reads_rgb, network.model.modules()), None)
    if stem is None:
        return
    inputs = tower.sample()
    expected = network(*inputs)
    before = (network.mean, network.std, stem.weight, stem.bias)

    mean = network.mean.round()  # (3,)
    std = 2 ** network.std.log2().round()  # (3,)
    offset = ((mean - network.mean) / network.std)[:, None, None]  # (3, 1, 1), against weights of (out, 3, k, k)
    scale = (std / network.std)[:, None, None]
    shift = (stem.weight * offset).sum(dim=(1, 2, 3))  # (out,)
    stem.bias = torch.nn.Parameter(shift if stem.bias is None else stem.bias + shift, requires_grad=False)
    stem.weight = torch.nn.Parameter(stem.weight * scale, requires_grad=False)
    network.mean = mean
    network.std = std

    if not _same(network(*inputs), expected):  # that layer is not all that reads the pixels
        network.mean, network.std, stem.weight, stem.bias = before


def _reads_rgb(layer: torch.nn.Module) -> bool:
    return type(layer) is torch.nn.Conv2d and layer.weight.shape[1] == 3


def _same(vectors: torch.Tensor, expected: torch.Tensor) -> bool:
    """Both have shape (rows, dim)."""
    return vectors.shape == expected.shape and bool(torch.dist(vectors, expected) < _SAME * expected.norm())
