"""Answers the valuation service, which needs vectors as the store holds them."""

import asyncio
import base64
from dataclasses import asdict

from starlette.exceptions import HTTPException

from extract.serve.warm_encoders import ItemVectors, WarmEncoders
from shared.http.bodies import EncoderVectors, Vectors, VectorsRequest
from shared.store.texts import text_digest


async def stored_vectors(request: VectorsRequest, encoders: WarmEncoders) -> Vectors:
    kind = request.kind
    names = list(dict.fromkeys(request.encoders))
    for name in names:
        if (kind, name) not in encoders.identities:
            raise HTTPException(404, f'It has no encoder "{name[:60]}" for {kind}.')
    if kind == "photos":
        items_by_encoder = [await encoders.photos(request.inputs, names)] * len(names)
    elif kind == "prompts":
        items_by_encoder = [[_prompt(encoders, name, phrase) for phrase in request.inputs] for name in names]
    else:
        items_by_encoder = await asyncio.gather(*(encoders.texts(request.inputs, name) for name in names))
    problems = [max(item.problem for item in items) for items in zip(*items_by_encoder, strict=True)]
    found = {
        name: EncoderVectors(
            fingerprint=asdict(encoders.identities[kind, name][0]), vectors=[_packed(item, name) for item in items]
        )
        for name, items in zip(names, items_by_encoder, strict=True)
    }
    return Vectors(encoders=found, problems=problems)


def _prompt(encoders: WarmEncoders, name: str, phrase: str) -> ItemVectors:
    return encoders.prompts[name].get(text_digest(phrase), ItemVectors(problem="not one of the store's prompts"))


def _packed(item: ItemVectors, encoder: str) -> str:
    return "" if item.problem else base64.b64encode(item.vectors[encoder].astype("<f2").tobytes()).decode()
