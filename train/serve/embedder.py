"""Gets the vectors that a model needs from an extractor service, checking with each answer that they are its own."""

import base64
import hashlib
import io
import json
import threading
from collections import OrderedDict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import urlsplit

import numpy as np
from PIL import Image
from pydantic import ValidationError
from starlette.exceptions import HTTPException as Refused

from shared.errors import InputError, first_line
from shared.http.bodies import Vectors, VectorsRequest
from shared.store.reader import Fingerprint, Kind
from shared.tables.listings import Listings
from train.data.media import MemoryMedia
from train.features.photo_pooling import PhotoPooling
from train.model.model import Model
from train.report.page import data_uri
from train.rows.blocks import PHOTOS, TEXTS, BlockKey
from train.serve.extractors import Address, Extractor

ByEncoder = dict[str, np.ndarray]
_REMEMBERED = 1_024  # the page sends the same photos and texts again with each change to a field
_INPUTS_AT_ONCE = 32
_CHARACTERS_AT_ONCE = 32 << 20
_ANSWER_SECONDS = 300  # past which the extractor is taken to hang
_PASSED_ON = (413, 429)


class ExtractorDown(OSError):
    """No fault of the request's."""


class Embedder:
    """Safe to call from several threads."""

    def __init__(self, model: Model, extractor: Extractor) -> None:
        self.extractor = extractor
        self._fingerprints = model.encoders
        blocks = list(model.input_schema().blocks)
        self._photo_encoders = [block.encoder for block in blocks if block.kind == PHOTOS]
        self._text_blocks = [block for block in blocks if block.kind == TEXTS]
        self._recent: OrderedDict[tuple[object, ...], ByEncoder] = OrderedDict()
        self._turn = threading.Lock()
        self._prompts = {}
        for encoder, prompts in model.pipeline.features.always(PhotoPooling).prompts_.items():
            if prompts.vectors is None:
                found = self._vectors("prompts", [encoder], {phrase: phrase for phrase in prompts.phrases})
                self._prompts[encoder] = {phrase: vectors[encoder] for phrase, vectors in found.items()}

    def check(self) -> None:
        """Tries every encoder, which also spares the first request their slow first run."""
        Image.new("RGB", (256, 256), "grey").save(photo := io.BytesIO(), "JPEG")
        if self._photo_encoders:
            self._vectors("photos", self._photo_encoders, {"A trial": data_uri(photo.getvalue(), "jpeg")})
        for block in self._text_blocks:
            self._vectors("texts", [block.encoder], {"A trial": "home"})

    def media(self, listings: Listings, photos: Sequence[Mapping[str, str]]) -> MemoryMedia:
        """`photos` are each row's data URIs, under their places in the request."""
        by_encoder = {}
        if self._photo_encoders:
            every = {place: uri for home in photos for place, uri in home.items()}
            found = self._vectors("photos", self._photo_encoders, every)
            for encoder in self._photo_encoders:
                by_encoder[encoder] = [np.array([found[place][encoder] for place in home]) for home in photos]
        texts: dict[str, dict[str, np.ndarray]] = {}
        for block in self._text_blocks:
            cells = listings.cells[block.column].tolist()
            places = {f'"{block.column}" of home {row}': cell for row, cell in enumerate(cells)}
            found = self._vectors("texts", [block.encoder], places)
            vectors = np.array([found[place][block.encoder] for place in places])
            texts.setdefault(block.encoder, {})[block.column] = vectors
        return MemoryMedia(by_encoder, texts, prompts=self._prompts)

    def _vectors(self, kind: Kind, encoders: list[str], inputs: Mapping[str, str]) -> dict[str, ByEncoder]:
        """Inputs and their vectors, of shape (size,), are both known by words that name them to the user."""
        keys = {place: (kind, *encoders, hashlib.sha256(text.encode()).digest()) for place, text in inputs.items()}
        with self._turn:
            found = {key: self._recent[key] for key in keys.values() if key in self._recent}
        new = {key: place for place, key in reversed(keys.items()) if key not in found}
        for places in _batches(list(reversed(new.values())), inputs):
            answer = self._ask(VectorsRequest(kind=kind, encoders=encoders, inputs=[inputs[each] for each in places]))
            for at, place in enumerate(places):
                if problem := answer.problems[at]:
                    raise Refused(400, f"{place}: {problem}.")
                packed = {name: base64.b64decode(answer.encoders[name].vectors[at]) for name in encoders}
                found[keys[place]] = {name: np.frombuffer(content, "<f2") for name, content in packed.items()}
        with self._turn:
            for key, vectors in found.items():
                self._recent[key] = vectors
                self._recent.move_to_end(key)
            while len(self._recent) > _REMEMBERED:
                self._recent.popitem(last=False)
        return {place: found[key] for place, key in keys.items()}

    def _ask(self, request: VectorsRequest) -> Vectors:
        status, body = self._post(request.model_dump_json().encode())
        try:
            if status != 200:
                message = json.loads(body)["error"]["message"]
                if status in _PASSED_ON:
                    raise Refused(status, f"The extractor refused: {message}", {"Retry-After": "1"})
                raise ExtractorDown(f"The extractor answered {status}: {message}")
            answer = Vectors.model_validate_json(body)
        except (ValueError, KeyError, TypeError, ValidationError):
            raise ExtractorDown(f"What answered, with status {status}, is not this Homeworth's extractor.") from None
        for name, given in answer.encoders.items():
            own = self._fingerprints.get(BlockKey.of(request.kind, name))
            if own and not Fingerprint(**given.fingerprint).serves(own):
                raise ExtractorDown(
                    f"The extractor's \"{name}\" has another fingerprint than the model's: other weights or "
                    "preprocessing. Give it those that the model was trained with, or train again."
                )
        return answer

    def _post(self, body: bytes) -> tuple[int, bytes]:
        """Tries twice, as the extractor may have just died."""
        for _ in range(2):
            try:
                address = self.extractor.address()
            except (InputError, OSError) as error:
                raise ExtractorDown(str(error)) from error
            try:
                return _exchange(address, body)
            except (OSError, HTTPException) as error:
                self.extractor.failed_at(address)
                cause = first_line(error)
        raise ExtractorDown(f"The extractor at {address.url} does not answer: {cause}.")


def _batches(places: list[str], inputs: Mapping[str, str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for place in places:
        if batch and (len(batch) == _INPUTS_AT_ONCE or size + len(inputs[place]) > _CHARACTERS_AT_ONCE):
            yield batch
            batch = []
            size = 0
        batch.append(place)
        size += len(inputs[place])
    if batch:
        yield batch


def _exchange(address: Address, body: bytes) -> tuple[int, bytes]:
    """Straight to that address: no proxy, and no redirect."""
    url = urlsplit(address.url)
    connect = HTTPSConnection if url.scheme == "https" else HTTPConnection
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {address.token}"}
    with closing(connect(url.netloc, timeout=_ANSWER_SECONDS)) as connection:
        connection.request("POST", f"{url.path}/vectors", body, headers)
        answer = connection.getresponse()
        return answer.status, answer.read()
