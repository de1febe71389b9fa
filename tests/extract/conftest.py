import pytest

from scripts import random_checkpoints as made


@pytest.fixture(scope="session")
def toys(tmp_path_factory):
    """Small checkpoints with random weights, by encoder name."""
    folder = tmp_path_factory.mktemp("toys")
    return {
        "resnet50": made.timm_checkpoint(folder / "resnet", "test_resnet"),
        "convnext": made.timm_checkpoint(folder / "convnext", "test_convnext"),
        "clip": made.clip_checkpoint(folder / "clip", small=True),
        "deberta": made.deberta_checkpoint(folder / "deberta", small=True),
        "minilm": made.bert_checkpoint(folder / "bert", small=True),
    }


@pytest.fixture
def toy_defaults(toys, monkeypatch):
    """Makes the toys the default encoders. SigLIP 2 is left to the tests that put it back, which saves time."""
    from extract.encoders.choice import DEFAULTS, OTHERS

    monkeypatch.delitem(DEFAULTS, "siglip2")
    monkeypatch.setitem(OTHERS, "multilingual", (str(toys["minilm"]), ("texts",)))
    for name, folder in toys.items():
        monkeypatch.setitem(DEFAULTS, name, (str(folder), DEFAULTS[name][1]))
