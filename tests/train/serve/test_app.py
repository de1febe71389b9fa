import base64
import io
import os
import subprocess
import sys
from pathlib import Path

import httpx2
import numpy as np
import pandas as pd
import pytest

from tests.train.conftest import RIDGE, fit, market
from tests.train.serve.conftest import HEADERS, MARKUP, client_of, request_for, spelled_market, values
from train.serve import valuer
from train.serve.command import main
from train.valuation import predict

ROOT = Path(__file__).parents[3]


def test_the_answer_is_that_of_predict_even_when_it_is_made_in_turns(client, folder, new, monkeypatch):
    monkeypatch.setattr(valuer, "_DETAILS_A_TURN", 12)
    homes = new[:10].copy()
    homes.loc[3, ["latitude", "longitude"]] = (10, 10)
    homes.to_csv("new.csv", index=False)
    options = {"comps": 3, "explain": True, "as_of": "2022-06-30", "coverage": 0.8}
    expected = predict(folder, "new.csv", date_order="day-first", **options)
    answer = client.post("/v1/valuations", json=request_for(homes, **options)).json()
    found = pd.DataFrame(answer["valuations"])

    assert answer["model"] == expected.appraisal.model
    for name in ("value", "low", "high", "fsd"):
        np.testing.assert_allclose(found[name], getattr(expected.appraisal, name), rtol=1e-9)
    assert found["flags"].str.join("; ").tolist() == expected.appraisal.flags.tolist()
    assert found.parcel.tolist() == homes.parcel.tolist()
    refused = answer["valuations"].pop(3)
    assert (refused["value"], refused["grade"], refused["comps"]) == (None, None, None)
    assert "far outside" in refused["flags"][0]
    comps = [comp for home in answer["valuations"] for comp in home["comps"]]
    assert [comp["id"] for comp in comps] == expected.appraisal.comps.comp_id.tolist()
    for comp in comps:
        adjusted = comp["price"] + sum(line["amount"] for line in comp["adjustments"])
        assert adjusted == pytest.approx(comp["adjusted_price"])
    for home in answer["valuations"]:
        assert answer["typical"] + sum(reason["effect"] for reason in home["reasons"]) == pytest.approx(home["value"])


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"as_of": "soon"}, '"soon" is not clear'),
        ({"coverage": 1}, "coverage"),
        ({"comps": 100, "homes": [{}] * 51}, 'lower "comps"'),
        ({"homes": []}, "homes"),
        ({"homes": [{"photos": ["https://photos.example/1.jpg"]}]}, "never fetches"),
        ({"explian": True}, "explian"),
    ],
)
def test_a_bad_request_is_told_what_to_mend(client, changes, words):
    answer = client.post("/v1/valuations", json={"homes": [{"columns": {"area": 100}}]} | changes)
    assert answer.status_code == 422
    assert words in answer.json()["error"]["message"]


def test_the_description_and_the_schema_come_from_the_model(client):
    model = client.get("/v1/model").json()
    columns = {column["name"]: column for column in model["columns"]}
    assert next(name for name in columns if name not in ("latitude", "longitude")) == "area"
    assert columns["area"]["usual"][0] < columns["area"]["typical"] < columns["area"]["usual"][1]
    assert sorted(columns["kind"]["levels"]) == [MARKUP, "Flat", "House"]
    assert (model["ignored"], model["place"]["columns"]) == (["price"], ["latitude", "longitude"])
    assert 0 < model["validation"]["scores"]["mdape"] < 0.2
    schema = client.get("/openapi.json").json()["components"]["schemas"]["Home"]["properties"]["columns"]
    assert set(schema["properties"]) == set(spelled_market())
    assert schema["properties"]["kind"]["examples"] == columns["kind"]["levels"]
    assert values(client, pd.DataFrame(schema["examples"]))[0] > 0


def test_a_known_parcel_is_found_and_comes_with_its_own_sales(client):
    sales = spelled_market()
    own = sales[sales.parcel == f"{MARKUP} 0-1"]
    found = client.get("/v1/sales", params={"q": f"{MARKUP.upper()} 0-1"}).json()["sales"]
    assert sorted(sale["price"] for sale in found[:2]) == sorted(own.price)
    assert len(found) == 10  # 0-10 and others follow
    (home,) = client.post("/v1/valuations", json={"homes": [{"columns": found[0]["columns"]}], "comps": 1}).json()[
        "valuations"
    ]
    assert sorted(sale["price"] for sale in home["earlier_sales"]) == sorted(own.price)
    place = sales[["latitude", "longitude"]].iloc[7] + 1e-5
    assert client.get("/v1/sales/nearest", params=place.to_dict()).json()["sales"][0]["id"] == "7"
    assert len(client.get("/v1/sales/map").json()["percentiles"]) == len(sales)


def test_each_point_of_the_history_is_the_value_as_of_that_date(client, new):
    (home,) = request_for(new[:1])["homes"]
    points = client.post("/v1/history", json={"home": home, "as_of": "2024-01-01"}).json()["values"]
    assert (points[0]["date"][:4], points[-1]["date"]) == ("2020", "2024-01-01")
    for point in points[::8]:
        assert point["value"] == pytest.approx(values(client, new[:1], as_of=point["date"])[0])


def upload(client, name, content, **options):
    return client.post("/v1/table", json={"name": name, "content": base64.b64encode(content).decode(), **options})


def test_a_table_comes_back_as_predict_writes_it(client, folder, new, monkeypatch):
    monkeypatch.setattr(valuer, "_HOMES_A_TURN", 25)
    new.assign(id=["=1+1", *new.id[1:]]).to_csv("new.csv", sep=";", index=False)
    predict(folder, "new.csv", out="values.csv")
    answer = upload(client, "new.csv", Path("new.csv").read_bytes()).json()
    assert (answer["rows"], answer["valued"]) == (40, 40)
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(answer["csv"])), pd.read_csv("values.csv"))


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("my homes.csv", b"id,kind\n1,Flat\n", 'my homes.csv lacks "area"'),
        ("my homes.xlsx", b"no workbook", "my homes.xlsx"),
        ("../homes.csv.gz", b"", "not named as a table"),
    ],
)
def test_a_bad_table_is_refused_under_its_own_name(client, name, content, words):
    answer = upload(client, name, content)
    assert answer.status_code == 422
    assert words in answer.json()["error"]["message"]


def test_with_a_token_only_the_empty_page_and_a_general_schema_are_open(service):
    with httpx2.Client(base_url=service.url, trust_env=False) as http:
        assert [http.get(path).status_code for path in ("/", "/page/main.js", "/health")] == [200] * 3
        assert [http.get(path).status_code for path in ("/v1/model", "/v1/sales", "/metrics")] == [401] * 3
        assert http.get("/page/..%2Fapp.py").status_code == 404
        assert "Flat" not in http.get("/openapi.json").text
        assert "Flat" in http.get("/openapi.json", headers=HEADERS).text


def test_schemathesis_finds_no_fault(service):
    command = [sys.executable, "-m", "schemathesis.cli", "--config-file", ROOT / "schemathesis.toml", "run"]
    command += [f"{service.url}/openapi.json", "--header", f"Authorization: {HEADERS['Authorization']}"]
    command += ["--phases", "fuzzing", "--max-examples", "8", "--generation-deterministic"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"NO_PROXY": "*"})
    assert done.returncode == 0, done.stdout[-4_000:] + done.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--host", "0.0.0.0"], "needs a token"),
        (["--extractor", "localhost:8000"], "not a URL"),
        ([], "does not exist"),
    ],
)
def test_a_bad_start_ends_with_status_2(arguments, words, capsys, monkeypatch):
    monkeypatch.delenv("HOMEWORTH_TOKEN", raising=False)
    assert main(["absent", "--port", "0", *arguments]) == 2
    assert words in capsys.readouterr().err


def test_a_known_sale_without_an_id_stays_known_when_it_is_edited():
    fit(market(200).drop(columns="id"), {"learners": [RIDGE]})
    with client_of(Path("model")) as client:
        known = client.get("/v1/sales", params={"most": 1}).json()["sales"][0]
        home = {"columns": known["columns"] | {"area": known["columns"]["area"] + 1}}

        def asked(**more):
            return client.post("/v1/valuations", json={"homes": [home | more], "comps": 3})

        stranger, same = (asked(**more).json()["valuations"][0] for more in ({}, {"sale": known["sale"]}))
        assert known["id"] in [comp["id"] for comp in stranger["comps"]]
        assert known["id"] not in [comp["id"] for comp in same["comps"]]
        assert "was trained on" in same["flags"] and same["earlier_sales"][0]["price"] == known["price"]
        assert asked(sale=200).status_code == 422
