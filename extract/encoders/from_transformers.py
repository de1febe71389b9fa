"""transformers models: text encoders such as DeBERTa and MiniLM, vision models, and those that do both."""

from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image

from extract.encoders.checkpoint import Checkpoint, Unavailable
from extract.encoders.framing import Framing, View
from extract.encoders.tokenizer import Tokenizer
from extract.encoders.towers import Network, PhotoNetwork, PhotoTower, TextTower, Towers
from shared.overrides import Override

_ROUNDING = 2  # levels of 255, by which two libraries' resizing may differ


def _swap_chatter(wanted: tuple[int, bool]) -> tuple[int, bool]:
    """Set the library's log level and whether it shows progress bars, and give what they were."""
    logging = transformers.logging
    before = (logging.get_verbosity(), logging.is_progress_bar_enabled())
    verbosity, progress_bars = wanted
    logging.set_verbosity(verbosity)
    if progress_bars:
        logging.enable_progress_bar()
    else:
        logging.disable_progress_bar()
    return before


_quiet = Override(_swap_chatter, (transformers.logging.ERROR, False))


def load(checkpoint: Checkpoint) -> Towers:
    with _quiet:
        return _towers(checkpoint)


def _towers(checkpoint: Checkpoint) -> Towers:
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
        """Ids and a mask, each of shape (texts, length), to (texts, dim)."""
        if both:
            return model.get_text_features(input_ids=tokens, attention_mask=mask).pooler_output
        hidden = model(input_ids=tokens, attention_mask=mask).last_hidden_state.float()  # (texts, length, dim)
        if first_token:
            return hidden[:, 0]
        return (hidden * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)

    encoder = model.get_encoder() if model.config.is_encoder_decoder else model
    return TextTower(Network(encoder, run), Tokenizer(tokenize, tokenizer.pad_token_id or 0))


def _photo_tower(checkpoint: Checkpoint, model: Any, both: bool, *, has_pooler: bool) -> PhotoTower:
    processor = transformers.AutoImageProcessor.from_pretrained(checkpoint.folder, trust_remote_code=False)

    def view(image: Image.Image) -> np.ndarray:
        pixels = processor(image, do_rescale=False, do_normalize=False, return_tensors="np")["pixel_values"]
        return np.asarray(pixels[0]).transpose(1, 2, 0).astype(np.uint8)

    def run(model: Any, pixels: torch.Tensor) -> torch.Tensor:
        """(photos, 3, height, width) to (photos, dim)."""
        output = model.get_image_features(pixel_values=pixels) if both else model(pixel_values=pixels)
        pooled = getattr(output, "pooler_output", None) if has_pooler else None
        return output.last_hidden_state[:, 0] if pooled is None else pooled.flatten(1)

    mean = processor.image_mean if processor.do_normalize else [0.0] * 3
    std = processor.image_std if processor.do_normalize else [1.0] * 3
    network = PhotoNetwork(model, run, mean, std)
    size = max(view(Image.new("RGB", (64, 64))).shape)
    if framing := _whole_frame(view, size):
        return PhotoTower(network, framing, size)
    return PhotoTower(network, view, round(size / 0.875))  # the tightest usual crop


def _whole_frame(view: View, size: int) -> Framing | None:
    """The view as data, if it only squeezes a photo into a square. Trying it is surer than reading its settings."""
    noise = Image.fromarray(np.random.default_rng(0).integers(64, 192, (size + 50, 2 * size, 3), dtype=np.uint8))
    expected = view(noise).astype(int)  # (height, width, 3)
    for bicubic in (False, True):
        framing = Framing(size, size, bicubic, whole=True)
        if expected.shape == (size, size, 3) and np.abs(framing(noise) - expected).max() <= _ROUNDING:
            return framing
    return None
