"""Which encoders a run uses, from what the user typed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from extract.encoders import hub
from extract.encoders.checkpoint import Checkpoint, Unavailable
from shared.errors import InputError, Option, closest
from shared.store.reader import FIELDS, KINDS, Kind, Store

DEFAULTS: dict[str, tuple[str, tuple[Kind, ...]]] = {
    "resnet50": ("timm/resnet50.a1_in1k", ("photos",)),
    "convnext": ("timm/convnext_tiny.fb_in22k_ft_in1k", ("photos",)),
    "clip": ("timm/vit_base_patch32_clip_224.openai", KINDS),  # OpenAI's ViT-B-32-quickgelu
    "deberta": ("microsoft/deberta-v3-small", ("texts",)),
    "minilm": ("sentence-transformers/all-MiniLM-L6-v2", ("texts",)),
}


@dataclass(frozen=True)
class Choice:
    name: str
    source: str
    named: bool
    """Whether the user asked for it, so that the run cannot go on without it."""
    kinds: tuple[Kind, ...] = KINDS

    def on_disk(self) -> Checkpoint | None:
        folder = Path(self.source).expanduser()
        if folder.is_dir():
            return Checkpoint(self.name, str(folder.resolve()), folder)
        return None if folder.is_absolute() else hub.cached(self.name, self.source)

    def fetch(self) -> Checkpoint:
        if checkpoint := self.on_disk():
            return checkpoint
        if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", self.source):
            raise Unavailable(f"the folder {self.source} does not exist")
        return hub.download(self.name, self.source, insist=self.named)


def choose_encoders(asked: Path | str | Sequence[str] | None, store: Store) -> list[Choice]:
    """The encoders asked for or, by default, the usual five and any others that the store has."""
    known = dict(DEFAULTS)
    for name in [name for kind in KINDS for name in store.blocks[kind]]:
        kinds = tuple(kind for kind in KINDS if name in store.blocks[kind])
        source = store.blocks[kinds[0]][name].source
        if name not in DEFAULTS:
            known[name] = (source, kinds)
        elif Path(source).is_absolute() and Path(source).is_dir():
            known[name] = (source, DEFAULTS[name][1])
    if not asked:
        return [Choice(name, source, False, kinds) for name, (source, kinds) in known.items()]

    choices: dict[str, Choice] = {}
    texts = [str(asked)] if isinstance(asked, Path | str) else asked
    for text in texts:
        name, equals, source = text.partition("=")
        if not equals:
            name, source = _name_and_source(text, {name: source for name, (source, _) in known.items()})
        if not re.fullmatch(r"\w[\w.-]*", name) or name in {field for kind in KINDS for field in FIELDS[kind]}:
            raise InputError(
                f'"{name}" cannot name an encoder.',
                "Give it another name, as in ",
                Option("encoders", f"mine={source}"),
                ".",
            )
        if choices.setdefault(name, Choice(name, source, True)).source != source:
            raise InputError(
                f'Two encoders would be called "{name}".',
                "Name one, as in ",
                Option("encoders", f"other={source}"),
                ".",
            )
    return list(choices.values())


def _name_and_source(text: str, known: dict[str, str]) -> tuple[str, str]:
    for name, source in known.items():
        if text.lower() in (name.lower(), source.lower()):
            return name, source
    folder = Path(text).expanduser()
    if "/" not in text and not folder.is_dir():
        raise InputError(
            f'There is no encoder "{text}".{closest(text, known)}',
            f"Choose from {', '.join(known)}, or give a folder or a whole hub id, such as timm/resnet18.a1_in1k.",
        )
    return re.sub(r"[^\w.-]+", "_", folder.resolve().name), text.removeprefix("hf-hub:")
