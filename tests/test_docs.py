"""The manual's examples run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from extract.encoders.choice import DEFAULTS
from scripts import random_checkpoints as made
from scripts.town import write_town

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(language, pages=PAGES):
    return [code for page in pages for code in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)]


def run(code):
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | {"PYTHONPATH": str(ROOT)}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-2000:]


def test_the_python_and_yaml_examples():
    write_town(Path(), 60)
    toys = {
        "resnet50": made.timm_checkpoint(Path("resnet"), "test_resnet"),
        "clip": made.clip_checkpoint(Path("clip"), small=True),
        "minilm": made.bert_checkpoint(Path("bert"), small=True),
    }
    defaults = {name: (str(folder.resolve()), DEFAULTS[name][1]) for name, folder in toys.items()}
    swap = f"from extract.encoders.choice import DEFAULTS; DEFAULTS.clear(); DEFAULTS.update({defaults})"
    vectors, *training = examples("python", [page for page in PAGES if page.name != "service.md"])  # see its own tests
    run("\n".join([swap, vectors, "assert abs(pair[0][0] - frame.loc['1'].to_numpy()[0]).max() < 0.05"]))
    configs = [f"train(listings='listings.csv', config={yaml.safe_load(text)})" for text in examples("yaml")]
    run("\n".join([*training, *configs, "assert (same == values).all() and (low < values).all()"]))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        headings = re.findall(r"(?m)^#+ (.*)", (page.parent / target if target else page).read_text(errors="replace"))
        assert not anchor or anchor in [heading.lower().replace(" ", "-") for heading in headings]
