"""The part of report.html that says what photos and text added, and which count most."""

from typing import Any

import numpy as np
import pandas as pd

from train.evaluation.outcome import Outcome
from train.features.embeddings import Embeddings
from train.report.console import media_sentence
from train.report.page import amount, stored_photo, thumbnail


def media_section(outcome: Outcome) -> dict[str, Any]:
    model = outcome.model
    scale = model.pipeline.scale
    embeddings = model.pipeline.features.always(Embeddings)

    def listed(table: pd.DataFrame) -> list[dict[Any, Any]]:
        changes = scale.moved(np.array(1.0), table.effect.to_numpy()) - 1
        shown = [f"{change:+.1%}" if scale.log else "+" * int(change > 0) + amount(change) for change in changes]
        return table.assign(change=shown).to_dict("records")

    photos = [listed(each) for each in outcome.highlights.photos or ()]
    for photo in (photo for each in photos for photo in each):
        image = stored_photo(model.store, photo["path"])
        photo["image"] = thumbnail(image) if image else ""
    return {
        "sentence": media_sentence(outcome),
        "gains": sorted(((block, embeddings.gains_[block]) for block in embeddings.kept), key=lambda pair: -pair[1]),
        "dropped": embeddings.dropped,
        "photos": photos,
        "phrases": [listed(each) for each in outcome.highlights.phrases or ()],
    }
