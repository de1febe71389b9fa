"""open_clip models: photos and texts in one space."""

from typing import Any

import open_clip
import torch

from extract.encoders.checkpoint import Checkpoint
from extract.encoders.tokenizer import Tokenizer
from extract.encoders.towers import Network, TextTower, Towers, tower_from_transform

_REMEMBERED_WORDS = 50_000
_LONGEST_TOKEN = 40  # in characters. The tokenizer is slow, and would read all of a text to keep only its start


def load(checkpoint: Checkpoint) -> Towers:
    name = f"local-dir:{checkpoint.folder}"
    model, _, transform = open_clip.create_model_and_transforms(name, require_pretrained=True)
    photos = tower_from_transform(model.visual, transform)
    del model.visual  # or the text tower would keep it alive, and copy it to the device
    tokenizer = open_clip.get_tokenizer(name)
    causal = is_causal(model)
    special_words = dict(getattr(tokenizer, "cache", {}))
    characters = _LONGEST_TOKEN * model.context_length

    def tokenize(texts: list[str]) -> list[list[int]]:
        if len(getattr(tokenizer, "cache", ())) > _REMEMBERED_WORDS:  # it would keep every word that it ever saw
            tokenizer.cache = dict(special_words)
        rows = tokenizer([text[:characters] for text in texts]).tolist()
        return [_up_to_end(row) for row in rows] if causal else list(rows)

    return Towers(photos, TextTower(Network(model, _encode), Tokenizer(tokenize, 0)))


def is_causal(model: Any) -> bool:
    """Whether a text's vector is that of its end token, which sees nothing after it."""
    return getattr(model, "attn_mask", None) is not None and model.text_pool_type == "argmax"


def _up_to_end(tokens: list[int]) -> list[int]:
    """The end token has the highest id."""
    return tokens[: tokens.index(max(tokens)) + 1]


def _encode(model: Any, tokens: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    """(texts, length) to (texts, dim). The library takes only texts that are padded to its full length."""
    if is_causal(model):
        tokens = torch.nn.functional.pad(tokens, (0, model.context_length - tokens.shape[1]))
    return model.encode_text(tokens)
