"""The names of blocks of vectors."""

from typing import Self

PHOTOS = "photos"
TEXTS = "texts"
WORDS = "words"
AGREEMENT = "agreement"


class BlockKey(str):
    """Such as photos/clip, photos/clip/kitchen, texts/minilm/title, words/tf-idf/title, agreement/texts/clip/title."""

    @classmethod
    def of(cls, *parts: str) -> Self:
        return cls("/".join(filter(None, parts)))

    @property
    def kind(self) -> str:
        return self.partition("/")[0]

    @property
    def encoder(self) -> str:
        return self._after_kind()[0]

    @property
    def part(self) -> str:
        """A text's column, or the room or the looks of photos; "" for all of a listing's photos."""
        return self._after_kind()[2]

    @property
    def column(self) -> str:
        """The text column that it is made from, if any."""
        return "" if self.kind == PHOTOS else self.part

    @property
    def medium(self) -> str:
        return TEXTS if self.column else PHOTOS

    @property
    def sources(self) -> list["BlockKey"]:
        """The stored vectors that it is made from."""
        photos = [BlockKey.of(PHOTOS, self.encoder)] if self.kind in (PHOTOS, AGREEMENT) else []
        texts = [BlockKey.of(TEXTS, self.encoder, self.part)] if self.kind in (TEXTS, AGREEMENT) else []
        return photos + texts

    @property
    def pooled_from(self) -> list["BlockKey"]:
        """The blocks with a vector for each listing that it needs."""
        return self.sources if self.kind == AGREEMENT else [self]

    def is_named_by(self, names: list[str]) -> bool:
        """Whether any of these is the block itself, its kind, its encoder or its part."""
        return not {self, self.kind, self.encoder, self.part}.isdisjoint(names)

    def _after_kind(self) -> tuple[str, str, str]:
        return self.removeprefix(f"{AGREEMENT}/").partition("/")[2].partition("/")
