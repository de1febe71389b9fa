"""A folder of weights: which library reads it, what it embeds, and its fingerprint. No torch is needed."""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from extract.process.cache import recall, remember
from shared.errors import first_line
from shared.store.reader import KINDS, Fingerprint, Kind

# Raise this when a change here or in decoding moves vectors, so that old and new ones never mix.
_PREPARATION = 1
# CLIP's kind pays several times as much for a token, so it reads four windows of a text at most. Others read it all.
_CLIP_HALVINGS = 2
_HALVINGS = 10
_CLIP_CONFIG = "open_clip_config.json"
_PHOTO_CONFIG = "preprocessor_config.json"
_TOKENIZERS = [
    "tokenizer.json",
    "spm.model",
    "spiece.model",
    "sentencepiece.bpe.model",
    "vocab.txt",
    "vocab.json",
]
_WEIGHTS = [r"model(-\d+-of-\d+)?\.safetensors", r"pytorch_model(-\d+-of-\d+)?\.bin"]
_CLIP_WEIGHTS = [r"open_clip_model\.safetensors", r"open_clip_pytorch_model\.bin", *_WEIGHTS]


class Unavailable(Exception):
    """Why an encoder's weights cannot be had."""


def weight_files(names: Iterable[str]) -> list[str]:
    """The files that the library will load, of all those in a folder or repository."""
    names = sorted(names)
    patterns = _CLIP_WEIGHTS if _CLIP_CONFIG in names else _WEIGHTS
    for pattern in patterns:
        if found := [name for name in names if re.fullmatch(pattern, name)]:
            return found
    return []


@dataclass(frozen=True)
class Checkpoint:
    name: str
    source: str
    """The hub id or folder that it came from."""
    folder: Path
    reads_windows: bool = True
    """Otherwise only the start of a long text, as the store that it continues has done."""

    def settings(self, name: str) -> dict[str, Any]:
        path = self.folder / name
        try:
            return dict(json.loads(path.read_bytes())) if path.is_file() else {}
        except (OSError, ValueError, TypeError) as error:
            raise Unavailable(f"{path} is damaged: {first_line(error)}") from error

    @cached_property
    def files(self) -> list[str]:
        return [path.name for path in self.folder.iterdir() if path.is_file()]

    @cached_property
    def library(self) -> Literal["timm", "open_clip", "transformers"]:
        if _CLIP_CONFIG in self.files:
            return "open_clip"
        config = self.settings("config.json")
        if "pretrained_cfg" in config or "architecture" in config:
            return "timm"
        if "model_type" in config:
            return "transformers"
        raise Unavailable(f"it has no config.json or {_CLIP_CONFIG} of a timm, open_clip or transformers model")

    @cached_property
    def kinds(self) -> tuple[Kind, ...]:
        """What it embeds: prompts too if photos and texts share a space. Raises unless the folder is complete."""
        if not weight_files(self.files):
            raise Unavailable("it has no model.safetensors or pytorch_model.bin")
        if self.library != "transformers":
            return ("photos",) if self.library == "timm" else KINDS
        present: dict[Kind, bool] = {
            "photos": _PHOTO_CONFIG in self.files,
            "texts": bool(self._tokenizer_files),
        }
        if not any(present.values()):
            raise Unavailable(f"it has neither a tokenizer nor a {_PHOTO_CONFIG}")
        return KINDS if all(present.values()) else tuple(kind for kind, there in present.items() if there)

    @property
    def max_tokens(self) -> int:
        """The length that a sentence-transformers model was trained for; otherwise 512."""
        return int(self.settings("sentence_bert_config.json").get("max_seq_length") or 512)

    @property
    def halvings(self) -> int:
        """How many times over a long text is halved into windows."""
        if not self.reads_windows:
            return 0
        return _CLIP_HALVINGS if "photos" in self.kinds else _HALVINGS

    @property
    def pools_first_token(self) -> bool:
        return bool(self.settings("1_Pooling/config.json").get("pooling_mode_cls_token"))

    def fingerprint(self, kind: Kind) -> Fingerprint:
        fingerprint = self.network_fingerprint(kind)
        return fingerprint.over_windows() if kind == "texts" and self.reads_windows else fingerprint

    def network_fingerprint(self, kind: Kind) -> Fingerprint:
        """Of one pass through the network."""
        configs = [_CLIP_CONFIG if self.library == "open_clip" else "config.json"]
        pooling = "the model's own"
        limit = ""
        if self.library == "transformers" and kind == "photos":
            configs.append(_PHOTO_CONFIG)
        elif self.library == "transformers":
            configs.append(self._tokenizer_files[0])
            limit = f", {self.max_tokens} tokens"
            if self.kinds == ("texts",):
                pooling = "first token" if self.pools_first_token else "masked mean"
        preprocessing = f"v{_PREPARATION}, {self.library} {self._digest(configs)[:16]}{limit}"
        return Fingerprint(f"sha256:{self._digest(weight_files(self.files))}", preprocessing, pooling)

    @property
    def _tokenizer_files(self) -> list[str]:
        return [name for name in _TOKENIZERS if name in self.files]

    def _digest(self, names: list[str]) -> str:
        digests = [_file_digest(self.folder / name) for name in names]
        return digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()


def _file_digest(path: Path) -> str:
    status = path.stat()
    key = f"digest {path.resolve()} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    if not (digest := recall(key)):
        with path.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
        remember(key, digest)
    return digest
