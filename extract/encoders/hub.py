"""Weights from the Hugging Face hub: its local cache first, and a download only when that lacks them."""

import os
import time
from contextlib import suppress
from pathlib import Path

from extract.encoders.checkpoint import Checkpoint, Unavailable, weight_files
from extract.process.cache import recall, remember
from shared.errors import first_line

RETRY_AFTER_S = 3_600
_TIMEOUT_S = 10
_SMALL_FILES = (".json", ".txt", ".model")

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")


def cached(name: str, repository: str) -> Checkpoint | None:
    """The checkpoint, if all of it is on this machine."""
    from huggingface_hub import try_to_load_from_cache

    for config in ("open_clip_config.json", "config.json"):
        with suppress(Unavailable, ValueError):
            path = try_to_load_from_cache(repository, config)
            if isinstance(path, str):
                checkpoint = Checkpoint(name, repository, Path(path).parent)
                # transformers alone leaves out the file that says how much text such a model reads.
                partial = (
                    repository.startswith("sentence-transformers/")
                    and "sentence_bert_config.json" not in checkpoint.files
                )
                if checkpoint.kinds and not partial:
                    return checkpoint
    return None


def download(name: str, repository: str, *, insist: bool) -> Checkpoint:
    """Fetch a checkpoint. Unless `insist`, a failure in the last hour is repeated without asking again."""
    from huggingface_hub import HfApi, constants, hf_hub_download

    if constants.HF_HUB_OFFLINE:
        raise Unavailable(f"{repository} is not in the hub's cache, and HF_HUB_OFFLINE is set")
    key = f"unavailable {constants.ENDPOINT} {repository}"
    when, _, reason = (recall(key) or "0 ").partition(" ")
    if not insist and 0 <= time.time() - float(when) < RETRY_AFTER_S:
        raise Unavailable(reason)
    try:
        # One request with no retries, so that a machine with no network finds out in seconds.
        listed = [file.rfilename for file in HfApi().model_info(repository, timeout=_TIMEOUT_S).siblings or []]
        if not (weights := weight_files(listed)):
            raise Unavailable("it has no PyTorch weights")
        small = [
            file
            for file in listed
            if file.endswith(_SMALL_FILES) and ("/" not in file or file.startswith("1_Pooling/"))
        ]
        # Weights come last, so a folder that has them is complete.
        paths = [hf_hub_download(repository, file, etag_timeout=_TIMEOUT_S) for file in [*small, *weights]]
    except Exception as error:  # the hub client raises its own, its HTTP library's and the system's
        reason = f"{repository} could not be downloaded ({first_line(error)})"
        remember(key, f"{time.time()} {reason}")
        raise Unavailable(reason) from error
    return Checkpoint(name, repository, Path(paths[-1]).parent)
