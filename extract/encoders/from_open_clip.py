"""open_clip models: photos and texts in one space."""

from typing import Any

import open_clip
import torch

from extract.encoders.checkpoint import Checkpoint
from extract.encoders.tokenizer import Tokenizer
from extract.encoders.towers import Network, TextTower, Towers, tower_from_transform

_REMEMBERED_WORDS = 50_000
_LONGEST_TOKEN = 40  # in characters. The tokenizer is slow, and would read all of a text to keep only its start


class _FirstTokenOnly(torch.nn.Module):
    """For the last block, whose other tokens nothing reads. It spares 5% of ViT-B's arithmetic."""

    def __init__(self, mlp: torch.nn.Module) -> None:
        super().__init__()
        self.mlp = mlp

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return self.mlp(tokens[:, :1])


def load(checkpoint: Checkpoint) -> Towers:
    name = f"local-dir:{checkpoint.folder}"
    model, _, transform = open_clip.create_model_and_transforms(name, require_pretrained=True)
    if getattr(model.visual, "pool_type", "") == "tok" and model.visual.attn_pool is None:
        last = model.visual.transformer.resblocks[-1]
        last.mlp = _FirstTokenOnly(last.mlp)
    photos = tower_from_transform(model.visual, transform)
    del model.visual
    tokenizer = open_clip.get_tokenizer(name)
    causal = getattr(model, "attn_mask", None) is not None and model.text_pool_type == "argmax"
    special_words, characters = dict(getattr(tokenizer, "cache", {})), _LONGEST_TOKEN * model.context_length

    def tokenize(texts: list[str]) -> list[list[int]]:
        if len(getattr(tokenizer, "cache", ())) > _REMEMBERED_WORDS:  # it would keep every word that it ever saw
            tokenizer.cache = dict(special_words)
        rows = tokenizer([text[:characters] for text in texts]).tolist()
        return [row[: row.index(max(row)) + 1] for row in rows] if causal else list(rows)

    return Towers(photos, TextTower(Network(model, _encode_unpadded if causal else _encode), Tokenizer(tokenize, 0)))


def _encode(model: Any, tokens: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    return model.encode_text(tokens)


def _encode_unpadded(model: Any, tokens: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    """`encode_text` without its padding to 77 tokens, which causal attention never lets the end token see."""
    length = tokens.shape[1]
    hidden = model.token_embedding(tokens) + model.positional_embedding[:length]
    causal = model.attn_mask[:length, :length].to(hidden.dtype)
    ends = torch.arange(tokens.shape[0], device=tokens.device), tokens.argmax(dim=1)
    *blocks, last = model.transformer.resblocks
    for block in blocks:
        hidden = block(hidden, attn_mask=causal)
    if isinstance(last, open_clip.transformer.ResidualAttentionBlock):  # its MLP is needed for the end token alone
        hidden = (hidden + last.ls_1(last.attention(last.ln_1(hidden), attn_mask=causal)))[ends]
        pooled = model.ln_final(hidden + last.ls_2(last.mlp(last.ln_2(hidden))))
    else:
        pooled = model.ln_final(last(hidden, attn_mask=causal)[ends])
    projection = model.text_projection
    if projection is None:
        return pooled
    return projection(pooled) if isinstance(projection, torch.nn.Linear) else pooled @ projection
