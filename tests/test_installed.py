"""The commands as users run them: installed outside the checkout, each in a process of its own."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from scripts.town import write_town

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A wheel of the project, installed into a folder."""
    folder = tmp_path_factory.mktemp("site")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--target", folder, ROOT], check=True, capture_output=True)
    return folder


def test_a_users_week(site):
    from extract.encoders.checkpoint import Unavailable
    from extract.encoders.choice import DEFAULTS, Choice

    try:
        Choice("clip", DEFAULTS["clip"][0], named=True).fetch()
    except Unavailable as error:
        pytest.skip(str(error))

    def run(command, status=0):
        program, *words = shlex.split(command)
        program = sys.executable if program == "python" else site / "bin" / program
        done = subprocess.run(
            [program, *words], env=os.environ | {"PYTHONPATH": str(site)}, capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    def rmsle():
        return json.loads(Path("model/metrics.json").read_text())["scores"]["final"]["rmsle"]

    assert str(site) in run("python -c 'import train; print(train.__file__)'")
    Path("quick.yaml").write_text("seeds: 1")
    write_town(Path(), 90)
    run("python -m extract --device cuda images/ --encoders clip")
    run("python -m train --no-store --role title=ignore --config quick.yaml")
    columns_alone = rmsle()
    run("python -m train --store embeddings.h5 --config quick.yaml")
    assert rmsle() < 0.8 * columns_alone

    new = write_town(Path(), 8, first_id=1000, table="new.csv")
    new.drop(columns="price").to_csv("new.csv", index=False)
    advice = run("python -m train.predict model/ --listings new.csv", status=2).splitlines()[-1]
    assert "8 done" in run(advice.replace("python -m extract", "homeworth-extract") + " --encoders clip")
    run("homeworth-predict model/ --listings new.csv")
    valued = pd.read_csv("predictions.csv")
    assert valued.id.tolist() == new.id.tolist()
    assert np.abs(np.log(valued.price / new.price)).mean() < 0.2

    new.to_csv("new.csv", index=False)
    shutil.rmtree("images")
    assert "from 90 rows" in run("homeworth-train --config quick.yaml")
    run("homeworth-extract --sales new.csv --encoders clip")
    assert "from 98 rows" in run("homeworth-train --config quick.yaml")
