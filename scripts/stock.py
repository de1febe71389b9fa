"""The loop that a library's own examples lead to. It is the reference for vectors and the baseline for speed.

It shares no code with `extract`: each encoder in turn, its own transform, a DataLoader, batch 32, float32.
"""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image


@dataclass
class _Photos:
    paths: Sequence[Path]
    transform: Callable[[Image.Image], torch.Tensor]

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, at: int) -> torch.Tensor:
        return self.transform(Image.open(self.paths[at]).convert("RGB"))


def loader(paths: Sequence[Path], transform: Any, batch: int, workers: int) -> Any:
    return torch.utils.data.DataLoader(_Photos(paths, transform), batch_size=batch, num_workers=workers)


def _open_clip(checkpoint: Path) -> Any:
    import open_clip

    return open_clip.create_model_and_transforms(f"local-dir:{checkpoint}")


def _is_clip(checkpoint: Path) -> bool:
    return (checkpoint / "open_clip_config.json").exists()


def _is_siglip(checkpoint: Path) -> bool:
    return (
        not _is_clip(checkpoint) and json.loads((checkpoint / "config.json").read_text()).get("model_type") == "siglip"
    )


class _SiglipPhotos(torch.nn.Module):
    def __init__(self, checkpoint: Path) -> None:
        import transformers

        super().__init__()
        self.model = transformers.AutoModel.from_pretrained(checkpoint).vision_model.eval()
        self.processor = transformers.AutoImageProcessor.from_pretrained(checkpoint)

    def transform(self, image: Image.Image) -> torch.Tensor:
        return self.processor(image, return_tensors="pt")["pixel_values"][0]

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.model(pixels).pooler_output


def photo_model(checkpoint: Path) -> tuple[Any, Any]:
    """The model and its transform."""
    if _is_clip(checkpoint):
        model, _, transform = _open_clip(checkpoint)
        return model.visual.eval(), transform
    if _is_siglip(checkpoint):
        model = _SiglipPhotos(checkpoint)
        return model, model.transform
    import timm

    model = timm.create_model(f"local-dir:{checkpoint}", pretrained=True, num_classes=0).eval()
    return model, timm.data.create_transform(**timm.data.resolve_model_data_config(model))


@torch.no_grad()
def photo_vectors(
    checkpoint: Path, paths: Sequence[Path], device: str = "cpu", workers: int = 0
) -> tuple[np.ndarray, float]:
    """The vectors, and the seconds that they took once the model was loaded."""
    model, transform = photo_model(checkpoint)
    model.to(device)
    start = time.perf_counter()
    vectors = np.concatenate([model(batch.to(device)).cpu().numpy() for batch in loader(paths, transform, 32, workers)])
    return vectors, time.perf_counter() - start


@torch.no_grad()
def text_vectors(checkpoint: Path, texts: Sequence[str], max_tokens: int = 256) -> np.ndarray:
    if _is_clip(checkpoint):
        import open_clip

        return _open_clip(checkpoint)[0].eval().encode_text(open_clip.tokenize(list(texts))).numpy()
    import transformers

    model = transformers.AutoModel.from_pretrained(checkpoint, dtype=torch.float32).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint)
    if _is_siglip(checkpoint):
        padded = tokenizer(list(texts), padding="max_length", max_length=64, return_tensors="pt")
        return model.get_text_features(**padded).pooler_output.numpy()
    alone = (tokenizer(text, truncation=True, max_length=max_tokens, return_tensors="pt") for text in texts)
    return np.stack([model(**tokens).last_hidden_state[0].mean(dim=0).numpy() for tokens in alone])
