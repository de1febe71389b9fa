import asyncio
import shutil
from pathlib import Path

import pytest

from tests.train.conftest import fit
from tests.train.serve.conftest import client_of, spelled_market, values


def test_a_retrained_model_takes_over_and_a_damaged_one_does_not(folder, new):
    shutil.copytree(folder, "model")
    said = []
    client = client_of(Path("model"), said.append)
    before = values(client, new[:1])[0]
    sales = spelled_market()
    with client.watch.using() as in_hand:
        dearer = fit(sales.assign(price=2 * sales.price), roles={"parcel": "home", "id": "id"}).model
        asyncio.run(client.watch.look())
        assert in_hand.model.id != dearer.id
    assert client.get("/health").json()["model"] == dearer.id
    assert values(client, new[:1])[0] == pytest.approx(2 * before, rel=0.02)

    Path("model/fitted/arrays.npz").write_bytes(b"cut off")
    for _ in range(2):
        asyncio.run(client.watch.look())
    shutil.rmtree("model")
    asyncio.run(client.watch.look())
    assert values(client, new[:1])[0] == pytest.approx(2 * before, rel=0.02)
    assert [line.split()[0] for line in said] == ["Now", "Still", "Still"]
    assert "is damaged" in said[1]
    assert 'homeworth_model_loads_total{outcome="failed"} 2' in client.get("/metrics").text

    shutil.copytree(folder, "model")
    asyncio.run(client.watch.look())
    assert values(client, new[:1]) == [before]
