"""Which encoders a run uses, from what the user typed and what the store has used."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from extract.encoders import hub
from extract.encoders.checkpoint import Checkpoint, Unavailable
from shared.errors import InputError, Option, closest
from shared.store.reader import FIELDS, KINDS, Kind, Store

Kinds = tuple[Kind, ...]
Plan = dict[str, Kinds]
"""What each of some encoders is to embed."""

MULTILINGUAL = "multilingual"
_CUT = ":cut"  # after an encoder: it reads only the start of a long text, as for a model from an older store
_PHOTOS_AND_PROMPTS: Kinds = ("photos", "prompts")
DEFAULTS: dict[str, tuple[str, Kinds]] = {
    "resnet50": ("timm/resnet50.a1_in1k", ("photos",)),
    "convnext": ("timm/convnext_tiny.fb_in22k_ft_in1k", ("photos",)),
    "clip": ("timm/vit_base_patch32_clip_224.openai", KINDS),  # OpenAI's ViT-B-32-quickgelu
    "siglip2": ("google/siglip2-base-patch16-224", _PHOTOS_AND_PROMPTS),  # its text tower is dear
    "deberta": ("microsoft/deberta-v3-small", ("texts",)),
    "minilm": ("sentence-transformers/all-MiniLM-L6-v2", ("texts",)),
}
OTHERS: dict[str, tuple[str, Kinds]] = {
    MULTILINGUAL: ("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", ("texts",)),
    "dinov2-small": ("facebook/dinov2-small", ("photos",)),
}
_FORMAT_1_DEFAULTS = ("resnet50", "convnext", "clip", "deberta", "minilm")


@dataclass(frozen=True)
class Choice:
    name: str
    source: str
    named: bool
    """Whether the user asked for it by name, so that the run cannot go on without it."""
    kinds: Kinds = KINDS
    """The most that it is to embed."""
    reads_windows: bool = True

    def on_disk(self) -> Checkpoint | None:
        folder = Path(self.source).expanduser()
        if folder.is_dir():
            return Checkpoint(self.name, str(folder.resolve()), folder, self.reads_windows)
        cached = None if folder.is_absolute() else hub.cached(self.name, self.source)
        return cached and replace(cached, reads_windows=self.reads_windows)

    def fetch(self) -> Checkpoint:
        if checkpoint := self.on_disk():
            return checkpoint
        if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", self.source):
            raise Unavailable(f"the folder {self.source} does not exist")
        return replace(hub.download(self.name, self.source, insist=self.named), reads_windows=self.reads_windows)


def choose_encoders(asked: Path | str | Sequence[str] | None, store: Store, *, english: bool = True) -> list[Choice]:
    """The encoders and sets asked for or else those that the store goes on with, which for a new one are the default.

    The language of the texts counts only until the store has vectors of some, so that a choice never changes by itself.
    """
    sources = _sources(store)
    if store.blocks["texts"]:
        english = MULTILINGUAL not in store.blocks["texts"]
    sets = _sets(english=english)
    plan: Plan = {}
    named: dict[str, str] = {}
    cut = set()
    for text in [str(asked)] if isinstance(asked, Path | str) else asked or []:
        if text.lower() in sets and text not in sources:
            plan |= {name: _union(kinds, plan.get(name, ())) for name, kinds in sets[text.lower()].items()}
            continue
        name, source = _name_and_source(text.removesuffix(_CUT), sources, store)
        if text.endswith(_CUT):
            cut.add(name)
        if named.setdefault(name, source) != source:
            raise InputError(
                f'Two encoders would be called "{name}".',
                "Name one, as in ",
                Option("encoders", f"other={source}"),
                ".",
            )
    if not plan and not named:
        plan = _continued(store) or sets["default"]
        if not english:
            plan.setdefault(MULTILINGUAL, ("texts",))

    def choice(name: str, source: str, kinds: Kinds) -> Choice:
        texts = store.blocks["texts"].get(name)
        reads_windows = texts.fingerprint.reads_windows if texts else name not in cut
        return Choice(name, source, name in named, _union(kinds, _stored_kinds(store, name)), reads_windows)

    choices = {name: choice(name, sources[name], kinds) for name, kinds in plan.items() if name in sources}
    choices |= {name: choice(name, source, _usual_kinds(name)) for name, source in named.items()}
    return list(choices.values())


def encoders_to_remember(choices: Sequence[Choice], store: Store) -> dict[str, list[Kind]]:
    """For `Sources.encoders`. Those that were named need no note: they cannot be missed, so the store has them."""
    before = _continued(store)
    chosen = {each.name: _union(each.kinds, before.get(each.name, ())) for each in choices if not each.named}
    if before | chosen == before:
        return store.sources.encoders
    return {name: list(kinds) for name, kinds in (before | chosen).items()}


def _sets(*, english: bool) -> dict[str, Plan]:
    default = {name: kinds for name, (_, kinds) in DEFAULTS.items()}
    if not english:
        default[MULTILINGUAL] = ("texts",)
    return {
        "fast": {"clip": _PHOTOS_AND_PROMPTS, "minilm" if english else MULTILINGUAL: ("texts",)},
        "default": default,
        "best": default | {"dinov2-small": ("photos",)},
    }


def _continued(store: Store) -> Plan:
    """What a store was begun with, and whatever it has gained. A later default is not added, as it could take days."""
    stored = [name for kind in KINDS for name in store.blocks[kind]]
    plan = {name: tuple(kinds) for name, kinds in store.sources.encoders.items()}
    if stored and not plan:
        plan = {name: _usual_kinds(name) for name in _FORMAT_1_DEFAULTS if name in DEFAULTS}
    for name in stored:
        kinds = _stored_kinds(store, name)
        if name not in plan and "prompts" in kinds:  # it may not have met a text yet
            plan[name] = _usual_kinds(name)
        plan[name] = _union(kinds, plan.get(name, ()))
    return plan


def _usual_kinds(name: str) -> Kinds:
    _, kinds = (DEFAULTS | OTHERS).get(name, ("", KINDS))
    return kinds


def _stored_kinds(store: Store, name: str) -> Kinds:
    return tuple(kind for kind in KINDS if name in store.blocks[kind])


def _union(first: Kinds, second: Kinds) -> Kinds:
    return tuple(kind for kind in KINDS if kind in first + second)


def _sources(store: Store) -> dict[str, str]:
    """By name. The store's own come first, unless a short name's folder has gone."""
    sources = {name: source for name, (source, _) in (DEFAULTS | OTHERS).items()}
    for blocks in store.blocks.values():
        for name, block in blocks.items():
            gone = Path(block.source).is_absolute() and not Path(block.source).is_dir()
            if not gone or name not in sources:
                sources[name] = block.source
    return sources


def _name_and_source(text: str, sources: dict[str, str], store: Store) -> tuple[str, str]:
    name, equals, source = text.partition("=")
    if not equals:
        name, source = _looked_up(text, sources, store)
    if not re.fullmatch(r"\w[\w.-]*", name) or name in {field for kind in KINDS for field in FIELDS[kind]}:
        raise InputError(
            f'"{name}" cannot name an encoder.',
            "Give it another name, as in ",
            Option("encoders", f"mine={source}"),
            ".",
        )
    return name, source


def _looked_up(text: str, sources: dict[str, str], store: Store) -> tuple[str, str]:
    """A model's id does not become a short name that is newer than format 1, as saved models know it by its own."""
    for name, source in sources.items():
        known_by_id = name in _FORMAT_1_DEFAULTS or _stored_kinds(store, name)
        if text.lower() == name.lower() or (known_by_id and text.lower() == source.lower()):
            return name, source
    folder = Path(text).expanduser()
    if "/" not in text and not folder.is_dir():
        known = [*sources, *_sets(english=True)]
        raise InputError(
            f'There is no encoder "{text}".{closest(text, known)}',
            f"Choose from {', '.join(known)}, or give a folder or a whole hub id, such as timm/resnet18.a1_in1k.",
        )
    return re.sub(r"[^\w.-]+", "_", folder.resolve().name), text.removeprefix("hf-hub:")
