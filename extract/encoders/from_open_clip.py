"""open_clip models: photos and texts in one space."""

from typing import Any

import open_clip
import torch

from extract.encoders.checkpoint import Checkpoint
from extract.encoders.towers import Network, TextTower, Towers, tower_from_transform


def load(checkpoint: Checkpoint) -> Towers:
    name = f"local-dir:{checkpoint.folder}"
    model, _, transform = open_clip.create_model_and_transforms(name, require_pretrained=True)
    photos = tower_from_transform(model.visual, transform)
    del model.visual
    tokenizer = open_clip.get_tokenizer(name)
    causal = getattr(model, "attn_mask", None) is not None and model.text_pool_type == "argmax"

    def tokenize(texts: list[str]) -> list[list[int]]:
        rows = tokenizer(texts).tolist()
        return [row[: row.index(max(row)) + 1] for row in rows] if causal else list(rows)

    return Towers(photos, TextTower(Network(model, _encode_unpadded if causal else _encode), tokenize, 0))


def _encode(model: Any, tokens: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    return model.encode_text(tokens)


def _encode_unpadded(model: Any, tokens: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    """`encode_text` without its padding to 77 tokens, which causal attention never lets the end token see."""
    length = tokens.shape[1]
    hidden = model.token_embedding(tokens) + model.positional_embedding[:length]
    hidden = model.transformer(hidden, attn_mask=model.attn_mask[:length, :length].to(hidden.dtype))
    pooled = model.ln_final(hidden[torch.arange(len(tokens), device=tokens.device), tokens.argmax(dim=1)])
    projection = model.text_projection
    if projection is None:
        return pooled
    return projection(pooled) if isinstance(projection, torch.nn.Linear) else pooled @ projection
