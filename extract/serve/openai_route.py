"""Answers in the manner of OpenAI's embeddings API."""

import asyncio
import base64
import re

import numpy as np
from starlette.exceptions import HTTPException

from extract.find.photos import PHOTO_SUFFIXES
from extract.serve.schemas import Embedding, Embeddings, EmbeddingsRequest, Usage
from extract.serve.warm_encoders import WarmEncoders, check_readable
from shared.errors import closest
from shared.http.bodies import NEVER_FETCHES, is_data_uri

# CLIP would embed a photo's name, or its bare base64, as text, and the vector would pass for the photo's.
_MEANT_AS_PHOTO = re.compile(
    rf"(?:https?|file|s3|gs)://\S+|\S+\.(?:{PHOTO_SUFFIXES})|(?:b')?[a-z0-9+/_-]{{64}}[a-z0-9+/_=\r\n-]*'?",
    re.IGNORECASE,
)
_LONGEST_URL = 4_096


async def embeddings(request: EmbeddingsRequest, encoders: WarmEncoders) -> Embeddings:
    name = request.model
    inputs = request.input
    known = encoders.names()
    if cause := encoders.engine.unavailable.get(name):
        raise HTTPException(404, f'"{name}" could not be loaded: {cause}. Choose from {", ".join(known)}.')
    if name not in known:
        raise HTTPException(
            404, f'There is no model "{name[:60]}".{closest(name[:60], known)} Choose from {", ".join(known)}.'
        )
    takes_photos = name in encoders.names("photos")
    takes_texts = name in encoders.names("texts")
    photos = {}
    texts = {}
    for at, text in enumerate(inputs):
        if is_data_uri(text):
            if not takes_photos:
                raise HTTPException(400, f"input.{at} is a photo, and {name} embeds only text.")
            photos[at] = text
        elif takes_photos and (not takes_texts or _MEANT_AS_PHOTO.fullmatch(text[:_LONGEST_URL])):
            raise HTTPException(400, f"input.{at} is not a photo that {name} can embed. {NEVER_FETCHES}")
        else:
            texts[at] = text
    photo_items, text_items = await asyncio.gather(
        encoders.photos(list(photos.values()), [name]), encoders.texts(list(texts.values()), name)
    )
    by_position = dict(zip([*photos, *texts], photo_items + text_items, strict=True))
    embedded = [by_position[at] for at in range(len(inputs))]
    check_readable(embedded, [f"input.{at}" for at in range(len(inputs))])

    vectors = np.stack([each.vectors[name] for each in embedded]).astype("<f4")  # (inputs, dim)
    if request.dimensions not in (None, vectors.shape[1]):
        raise HTTPException(400, f"{name} gives {vectors.shape[1]} dimensions, and no other number.")
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    packed = request.encoding_format == "base64"
    rows = [base64.b64encode(row.tobytes()).decode() for row in vectors] if packed else vectors.tolist()
    tokens = sum(each.tokens for each in embedded)
    return Embeddings(
        model=name,
        data=[Embedding(index=at, embedding=row) for at, row in enumerate(rows)],
        usage=Usage(prompt_tokens=tokens, total_tokens=tokens),
    )
