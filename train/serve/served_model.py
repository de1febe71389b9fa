"""A model with all that the service makes from it once."""

from collections.abc import Mapping, Sequence

from shared.tables.listings import Listings
from train.data.media import MemoryMedia
from train.data.parsing import Spelling
from train.model.model import Asked, Model
from train.serve.cells import CellReader
from train.serve.description import describe
from train.serve.embedder import Embedder
from train.serve.extractors import Extractor
from train.serve.known_sales import KnownSales


class ServedModel:
    def __init__(self, model: Model, extractor: Extractor | None) -> None:
        """Ends by valuing a typical home, so that a model that cannot is never served."""
        self.model = model
        self.extractor = extractor
        self.description = describe(model)
        self.sales = KnownSales(model)
        self.reader = CellReader(model)
        self._embedder = Embedder(model, extractor) if extractor else None
        if self._embedder:
            self._embedder.check()
        trial = self.reader.listings([{column.name: column.typical for column in self.description.columns}])
        model.appraise(trial, self.media(trial, [{}]), Asked(comps=1, explain=True), Spelling())

    def media(self, listings: Listings, photos: Sequence[Mapping[str, str]]) -> MemoryMedia:
        """May wait for the extractor."""
        return self._embedder.media(listings, photos) if self._embedder else MemoryMedia()
