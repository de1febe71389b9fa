from contextlib import chdir

import numpy as np
import pytest
from starlette.testclient import TestClient

from scripts.local_service import running_valuer
from shared.cli.output import silent
from shared.http.limits import Limits
from tests.train.conftest import fit, market
from train.serve.app import make_app
from train.serve.extractors import Extractors
from train.serve.metrics import Metrics
from train.serve.model_watch import ModelWatch

MARKUP = "<b id=planted>x</b>"
TOKEN = "a-test-token"
HEADERS = {"Authorization": f"Bearer {TOKEN}"}


def spelled_market(size=300, seed=0):
    """Decimal commas, units, day-first dates, and markup in a name, a level and the parcel numbers."""
    sales = market(size, seed)
    random = np.random.default_rng(seed)
    garden, pool = random.uniform(0.5, 3, size).round(3), random.random(size) < 0.3
    kind = random.choice(["House", "Flat", MARKUP], size)
    return sales.assign(
        date=sales.date.dt.strftime("%d/%m/%Y"),
        area=[f"{area:.0f} m²" for area in sales.area],
        garden=[f"{each:g}".replace(".", ",") for each in garden],
        kind=kind,
        parcel=[f"{MARKUP} {seed}-{row % (size - 20)}" for row in range(size)],
        price=(sales.price * np.exp(0.2 * pool + 0.1 * garden + 0.2 * (kind == MARKUP))).round(),
        **{f"pool {MARKUP}": pool.astype(int)},
    )


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    with chdir(place := tmp_path_factory.mktemp("served")):
        fit(spelled_market(), roles={"parcel": "home", "id": "id"})
    return place / "model"


@pytest.fixture(scope="session")
def new():
    return spelled_market(40, seed=1).drop(columns="price")


def client_of(folder, say=silent, extractor=None, token=""):
    """The app in this process. Its `watch` looks at the folder only when it is told to."""
    metrics = Metrics()
    watch = ModelWatch(folder, Extractors(extractor, None, Limits(), say), metrics, say)
    client = TestClient(make_app(watch, metrics, token, Limits()), "http://127.0.0.1")
    client.watch = watch
    return client


@pytest.fixture(scope="session")
def client(folder):
    return client_of(folder)


@pytest.fixture(scope="session")
def service(folder):
    with running_valuer(folder, HOMEWORTH_TOKEN=TOKEN) as running:
        yield running


def request_for(table, **options):
    return {"homes": [{"columns": row} for row in table.to_dict("records")], **options}


def values(client, table, **options):
    answer = client.post("/v1/valuations", json=request_for(table, **options))
    assert answer.status_code == 200, answer.text
    return [each["value"] for each in answer.json()["valuations"]]
