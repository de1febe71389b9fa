"""transformers models: text encoders such as DeBERTa and MiniLM, vision models, and those that do both."""

from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image

from extract.encoders.checkpoint import Checkpoint, Unavailable
from extract.encoders.tokenizer import Tokenizer
from extract.encoders.towers import Network, PhotoNetwork, PhotoTower, TextTower, Towers


def load(checkpoint: Checkpoint) -> Towers:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    # Without a dtype, DeBERTa's float16 file would load as float16 even on a CPU.
    model, loading = transformers.AutoModel.from_pretrained(
        checkpoint.folder, dtype=torch.float32, output_loading_info=True, trust_remote_code=False
    )
    missing = sorted(loading["missing_keys"])
    if random := [key for key in missing if not key.startswith("pooler.")]:
        raise Unavailable(f"its file lacks weights that the model needs, such as {random[0]}")
    both = "prompts" in checkpoint.kinds
    return Towers(
        _photo_tower(checkpoint, model, both, has_pooler=not missing) if "photos" in checkpoint.kinds else None,
        _text_tower(checkpoint, model, both) if "texts" in checkpoint.kinds else None,
    )


def _text_tower(checkpoint: Checkpoint, model: Any, both: bool) -> TextTower:
    tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint.folder, trust_remote_code=False)
    positions = getattr(model.config.get_text_config(), "max_position_embeddings", None) or checkpoint.max_tokens
    limit = min(checkpoint.max_tokens, tokenizer.model_max_length, positions)
    unmasked = "attention_mask" not in tokenizer.model_input_names  # SigLIP was trained on full padding
    first_token = checkpoint.pools_first_token

    def tokenize(texts: list[str]) -> list[list[int]]:
        padding = "max_length" if unmasked else False
        return list(tokenizer(texts, truncation=True, max_length=limit, padding=padding)["input_ids"])

    def run(model: Any, tokens: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        if both:
            return model.get_text_features(input_ids=tokens, attention_mask=mask).pooler_output
        hidden = model(input_ids=tokens, attention_mask=mask).last_hidden_state.float()
        return hidden[:, 0] if first_token else (hidden * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)

    encoder = model.get_encoder() if model.config.is_encoder_decoder else model
    return TextTower(Network(encoder, run), Tokenizer(tokenize, tokenizer.pad_token_id or 0))


def _photo_tower(checkpoint: Checkpoint, model: Any, both: bool, *, has_pooler: bool) -> PhotoTower:
    processor = transformers.AutoImageProcessor.from_pretrained(checkpoint.folder, trust_remote_code=False)

    def view(image: Image.Image) -> np.ndarray:
        pixels = processor(image, do_rescale=False, do_normalize=False, return_tensors="np")["pixel_values"]
        return np.asarray(pixels[0]).transpose(1, 2, 0).astype(np.uint8)

    def run(model: Any, pixels: torch.Tensor) -> torch.Tensor:
        output = model.get_image_features(pixel_values=pixels) if both else model(pixel_values=pixels)
        pooled = getattr(output, "pooler_output", None) if has_pooler else None
        return output.last_hidden_state[:, 0] if pooled is None else pooled.flatten(1)

    mean, std = (processor.image_mean, processor.image_std) if processor.do_normalize else ([0.0] * 3, [1.0] * 3)
    side = round(max(view(Image.new("RGB", (64, 64))).shape) / 0.875)  # the tightest usual crop
    return PhotoTower(PhotoNetwork(model, run, mean, std, view), view, side)
