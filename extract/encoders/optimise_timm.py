"""Rewrites of timm's models: ResNet to bear bfloat16, and ConvNeXt to run faster in OpenVINO."""

from collections.abc import Callable
from typing import Any

import timm
import torch
from timm.layers import LayerNorm2d, Mlp
from timm.models.convnext import ConvNeXtBlock
from torch.fx.experimental.optimization import fuse

from extract.encoders.towers import Network


def rewrite_for(network: Network) -> Callable[[Network], None] | None:
    if isinstance(network.model, timm.models.ResNet):
        return _rewrite_resnet
    if isinstance(network.model, timm.models.ConvNeXt):
        return _rewrite_convnext
    return None


def _rewrite_resnet(network: Network) -> None:
    """In bfloat16, batch norm's statistics and the first block's weights each cost some photos a cosine of 0.995."""
    network.model = fuse(network.model, inplace=True)
    for name, layer in list(network.model.named_modules()):
        if name.startswith("layer1.0.") and type(layer) is torch.nn.Conv2d and layer.kernel_size == (1, 1):
            network.model.set_submodule(name, _FineWeights(layer))
    network.bears_bfloat16 = True


def _rewrite_convnext(network: Network) -> None:
    for name, layer in reversed(list(network.model.named_modules())):
        if _suits_tokens(layer):
            network.model.set_submodule(name, _OnTokens(layer))


class _FineWeights(torch.nn.Module):
    """A convolution with each weight as the sum of two numbers, so that bfloat16 keeps 16 of its bits."""

    def __init__(self, conv: torch.nn.Conv2d) -> None:
        super().__init__()
        coarse = conv.weight.bfloat16().float()
        conv.weight = torch.nn.Parameter(torch.cat([coarse, conv.weight - coarse], dim=1))
        self.conv = conv

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.conv(torch.cat([pixels, pixels], dim=1))


class _OnTokens(torch.nn.Module):
    """A layer of ConvNeXt with its pixels in one row. OpenVINO has a fast layer norm only for that layout."""

    def __init__(self, layer: Any) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        layer = self.layer
        if isinstance(layer, LayerNorm2d):
            tokens = torch.layer_norm(_tokens(pixels), layer.normalized_shape, layer.weight, layer.bias, layer.eps)
            return _grid(tokens, pixels)
        mixed = layer.conv_dw(pixels)
        return layer.shortcut(pixels) + _grid(layer.mlp(layer.norm(_tokens(mixed))) * layer.gamma, mixed)


def _tokens(pixels: torch.Tensor) -> torch.Tensor:
    """(photos, channels, height, width) to (photos, height * width, channels)."""
    return pixels.flatten(2).transpose(1, 2)


def _grid(tokens: torch.Tensor, like: torch.Tensor) -> torch.Tensor:
    """The inverse of `_tokens`, to the height and width of `like`."""
    return tokens.unflatten(1, like.shape[2:]).permute(0, 3, 1, 2)


def _suits_tokens(layer: torch.nn.Module) -> bool:
    if isinstance(layer, ConvNeXtBlock):
        return type(layer.mlp) is Mlp and not layer.use_conv_mlp and layer.gamma is not None
    return type(layer) is LayerNorm2d
