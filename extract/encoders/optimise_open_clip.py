"""Rewrites of open_clip's models, which skip the work whose result nothing reads."""

from collections.abc import Callable
from typing import Any

import open_clip
import torch

from extract.encoders.from_open_clip import is_causal
from extract.encoders.towers import Network, PhotoNetwork


def rewrite_for(network: Network) -> Callable[[Network], None] | None:
    model = network.model
    if not isinstance(network, PhotoNetwork):
        return _skip_padding if is_causal(model) else None
    pools_first_token = getattr(model, "pool_type", "") == "tok" and model.attn_pool is None
    return _skip_last_patches if pools_first_token else None


class _FirstTokenOnly(torch.nn.Module):
    """For the last block, whose other tokens nothing reads. It spares 5% of ViT-B's arithmetic.

    That block's patch tokens keep their shape and have wrong values, so read them only from an untouched model.
    """

    def __init__(self, mlp: torch.nn.Module) -> None:
        super().__init__()
        self.mlp = mlp

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        """(photos, tokens, width) to (photos, 1, width)."""
        return self.mlp(tokens[:, :1])


def _skip_last_patches(network: Network) -> None:
    last = network.model.transformer.resblocks[-1]
    last.mlp = _FirstTokenOnly(last.mlp)


def _skip_padding(network: Network) -> None:
    network.run = _encode_unpadded


def _encode_unpadded(model: Any, tokens: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    """`encode_text` without its padding to 77 tokens, which causal attention never lets the end token see.

    (texts, length) to (texts, dim).
    """
    length = tokens.shape[1]
    hidden = model.token_embedding(tokens) + model.positional_embedding[:length]  # (texts, length, width)
    causal = model.attn_mask[:length, :length].to(hidden.dtype)
    texts = torch.arange(tokens.shape[0], device=tokens.device)
    ends = tokens.argmax(dim=1)  # the end token has the highest id
    *blocks, last = model.transformer.resblocks
    for block in blocks:
        hidden = block(hidden, attn_mask=causal)
    if isinstance(last, open_clip.transformer.ResidualAttentionBlock):  # its MLP is needed for the end token alone
        hidden = hidden + last.ls_1(last.attention(last.ln_1(hidden), attn_mask=causal))
        hidden = hidden[texts, ends]  # (texts, width)
        pooled = model.ln_final(hidden + last.ls_2(last.mlp(last.ln_2(hidden))))
    else:
        pooled = model.ln_final(last(hidden, attn_mask=causal)[texts, ends])
    projection = model.text_projection
    if projection is None:
        return pooled
    return projection(pooled) if isinstance(projection, torch.nn.Linear) else pooled @ projection
