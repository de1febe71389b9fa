"""Does each route's work away from the event loop."""

import asyncio
import io
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from PIL.Image import Image
from starlette.exceptions import HTTPException

from shared.errors import InputError, Option
from shared.http.bodies import data_uri_content
from shared.photos import UnreadablePhoto, decode
from shared.tables.listings import Listings
from train.appraisal.result import Appraisal
from train.data.media import MemoryMedia
from train.data.parsing import Spelling
from train.model.model import Asked, Model
from train.model.output_columns import values_table
from train.report.console import flag_lines
from train.report.csv_files import write_csv
from train.report.sheet import SHEET_PHOTOS, valuation_sheets
from train.rows.homes import Subjects
from train.serve import schemas
from train.serve.answers import valuations
from train.serve.history import values_over_time
from train.serve.metrics import Metrics
from train.serve.served_model import ServedModel
from train.serve.uploaded_table import read_upload

Result = TypeVar("Result")
MAX_DETAILS = 5_000
"""Comparables in one answer."""
# A turn takes about half a second.
_HOMES_A_TURN = 1_000
_DETAILS_A_TURN = 50
_WAITING_THREADS = 8
_SHOWN_ROWS = 8
_SHEET_PHOTO_SIDE = 315


class Valuer:
    """Models run in one thread, in order of arrival. A large request takes turns there with those behind it."""

    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics
        self._lane = ThreadPoolExecutor(1)
        self._waiting_room = ThreadPoolExecutor(_WAITING_THREADS)
        """For what waits on the extractor, and so must hold up nothing else."""

    async def value(self, served: ServedModel, request: schemas.ValuationsRequest) -> schemas.Valuations:
        asked = Asked(request.as_of, request.coverage, request.comps, request.explain)
        if len(request.homes) * asked.comps > MAX_DETAILS:
            problem = f"That is over {MAX_DETAILS:,} comparables in all, which is the limit."
            raise InputError(problem, "Send fewer homes at once, or lower ", Option("comps"), ".")
        model = served.model
        _, subjects = await self._read(served, request.homes)
        answers = []
        async for appraisal in self._appraisals(model, subjects, asked):
            answers += await self._run(valuations, model, appraisal)
        for home, answer in zip(request.homes, answers, strict=True):
            positions = _distinct_positions(home)
            for photo in answer.photos or []:
                photo.photo = positions[photo.photo]
        return schemas.Valuations(model=model.id, typical=appraisal.typical, valuations=answers)

    async def history(self, served: ServedModel, request: schemas.HomeRequest) -> schemas.History:
        asked = Asked(request.as_of, request.coverage)
        model = served.model
        _, subject = await self._read(served, [request.home])
        return schemas.History(model=model.id, values=await self._run(values_over_time, model, subject, asked))

    async def sheet(self, served: ServedModel, request: schemas.HomeRequest) -> str:
        asked = Asked(request.as_of, request.coverage)
        listings, subject = await self._read(served, [request.home])
        photos = await asyncio.to_thread(_sheet_photos, request.home)
        sheets = valuation_sheets(served.model, subject, listings, np.array([0]), asked, None, {0: photos})
        return await self._run(next, sheets)

    async def table(self, served: ServedModel, request: schemas.TableRequest) -> schemas.ValuedTable:
        asked = Asked(request.as_of, request.coverage)
        model = served.model
        listings = await asyncio.to_thread(read_upload, model, request.name, request.content)
        media = await self._media(served, listings, [{}] * len(listings.cells))
        subjects, notes = await self._run(model.read, listings, media, Spelling(request.decimal, request.date_order))
        appraisals = [appraisal async for appraisal in self._appraisals(model, subjects, asked)]
        return await asyncio.to_thread(_valued_table, model, appraisals, notes)

    async def _read(self, served: ServedModel, homes: Sequence[schemas.Home]) -> tuple[Listings, Subjects]:
        sales = [-1 if home.sale is None else home.sale for home in homes]
        if max(sales) >= len(served.model.sales):
            problem = f"homes.{sales.index(max(sales))}.sale: this model has no sale with that number."
            raise InputError(problem, "GET /v1/sales gives them.")
        listings = await asyncio.to_thread(served.reader.listings, [home.columns for home in homes])
        media = await self._media(served, listings, [_distinct_photos(*each) for each in enumerate(homes)])
        subjects, _ = await self._run(served.model.read, listings, media, Spelling())
        return listings, replace(subjects, sales=np.array(sales))

    async def _media(self, served: ServedModel, listings: Listings, photos: list[dict[str, str]]) -> MemoryMedia:
        if not served.extractor:
            return MemoryMedia()
        return await asyncio.wrap_future(self._waiting_room.submit(served.media, listings, photos))

    async def _appraisals(self, model: Model, subjects: Subjects, asked: Asked) -> AsyncIterator[Appraisal]:
        rows = np.arange(len(subjects.homes))
        at_once = max(1, _DETAILS_A_TURN // max(asked.comps, 1)) if asked.comps or asked.explain else _HOMES_A_TURN
        for start in range(0, len(rows), at_once):
            some = subjects if len(rows) <= at_once else subjects.take(rows[start : start + at_once])
            appraisal = await self._run(model.appraise_subjects, some, asked)
            for grade, number in zip(*np.unique(appraisal.grade, return_counts=True), strict=True):
                self._metrics.homes.labels(grade or "none").inc(number)
            yield appraisal

    async def _run(self, work: Callable[..., Result], *arguments: Any) -> Result:
        return await asyncio.wrap_future(self._lane.submit(work, *arguments))


def _distinct_positions(home: schemas.Home) -> list[int]:
    """A photo that is sent twice counts once, as it does in the store."""
    first: dict[str, int] = {}
    for at, uri in enumerate(home.photos):
        first.setdefault(uri.partition(",")[2], at)
    return list(first.values())


def _distinct_photos(position: int, home: schemas.Home) -> dict[str, str]:
    """Under their places in the request."""
    return {f"homes.{position}.photos.{at}": home.photos[at] for at in _distinct_positions(home)}


def _sheet_photos(home: schemas.Home) -> dict[int, Image]:
    images: dict[int, Image] = {}
    for place, uri in list(_distinct_photos(0, home).items())[:SHEET_PHOTOS]:
        try:
            images[len(images)] = decode(data_uri_content(uri) or b"", _SHEET_PHOTO_SIDE)
        except UnreadablePhoto as error:
            raise HTTPException(400, f"{place}: {error}.") from error
    return images


def _valued_table(model: Model, appraisals: list[Appraisal], notes: list[str]) -> schemas.ValuedTable:
    csv = io.StringIO()
    write_csv(pd.concat([values_table(each, model.target) for each in appraisals], ignore_index=True), csv)
    values = np.concatenate([each.value for each in appraisals])
    whole = replace(appraisals[0], value=values, flags=np.concatenate([each.flags for each in appraisals]))
    return schemas.ValuedTable(
        model=model.id,
        rows=len(values),
        valued=int(np.isfinite(values).sum()),
        notes=notes + flag_lines(whole),
        csv=csv.getvalue(),
        first=valuations(model, appraisals[0])[:_SHOWN_ROWS],
    )
