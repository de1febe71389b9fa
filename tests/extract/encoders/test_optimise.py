from pathlib import Path

import numpy as np
import pytest
import torch
import transformers

from extract.encoders import optimise_open_clip, optimise_timm
from extract.encoders.choice import Choice
from extract.encoders.loading import load_photo_tower, load_text_tower
from extract.encoders.optimise import keep_pixels_exact
from extract.encoders.towers import PhotoNetwork, PhotoTower
from extract.job import extract
from scripts.town import write_town


def checkpoint(folder):
    return Choice("toy", str(folder), named=True).fetch()


def is_rewritten(tower):
    parts = [tower.network.run, *map(type, tower.network.modules())]
    return isinstance(tower.network.model, torch.fx.GraphModule) or any("optimise" in part.__module__ for part in parts)


@pytest.mark.parametrize(
    ("name", "load"),
    [
        ("resnet50", load_photo_tower),
        ("convnext", load_photo_tower),
        ("clip", load_photo_tower),
        ("clip", load_text_tower),
    ],
)
def test_a_model_is_rewritten_only_when_asked_and_gives_the_same_vectors(toys, name, load):
    folder = toys[name]
    plain = load(checkpoint(folder), optimised=False)
    tuned = load(checkpoint(folder))
    assert (is_rewritten(plain), is_rewritten(tuned)) == (False, True)
    assert tuned.network.bears_bfloat16
    assert torch.allclose(tuned.network(*plain.sample()), plain.network(*plain.sample()), rtol=1e-3, atol=1e-3)


def fuse_wrongly(model, inplace):
    model.bn1.bias += 5
    return model


@pytest.mark.parametrize("fault", [fuse_wrongly, None])
def test_a_rewrite_that_is_wrong_or_fails_leaves_the_untouched_model(toys, monkeypatch, fault):
    monkeypatch.setattr(optimise_timm, "fuse", fault)
    tower = load_photo_tower(checkpoint(toys["resnet50"]))
    plain = load_photo_tower(checkpoint(toys["resnet50"]), optimised=False)
    assert torch.equal(tower.network(*plain.sample()), plain.network(*plain.sample()))
    assert not tower.network.bears_bfloat16


def test_the_plain_runtime_looks_for_no_rewrite(toys, monkeypatch):
    asked = []
    monkeypatch.setattr(optimise_open_clip, "rewrite_for", asked.append)
    write_town(Path(), 1)
    assert extract("images", encoders=[str(toys["clip"])], runtime="torch").photos.done == 1
    assert not asked


def test_loading_leaves_the_logging_of_transformers_as_it_was(toys):
    transformers.logging.set_verbosity_warning()
    load_text_tower(checkpoint(toys["minilm"]))
    assert transformers.logging.get_verbosity() == transformers.logging.WARNING


@pytest.mark.parametrize("only_reader", [True, False])
def test_pixels_lose_nothing_in_half_precision_if_one_convolution_alone_reads_them(only_reader):
    torch.manual_seed(0)
    stem, seen = torch.nn.Conv2d(3, 8, 4, stride=4, bias=False), []
    pixels = torch.randint(0, 256, (2, 16, 16, 3), dtype=torch.uint8)
    mean, std = torch.tensor([0.48, 0.46, 0.41]), torch.tensor([0.35, 0.2, 0.28])

    def run(model, normalised):
        seen.append(normalised)
        return model(normalised).flatten(1) + (0 if only_reader else normalised[:, :1, 0, 0])

    expected = run(stem, ((pixels / 255 - mean) / std).permute(0, 3, 1, 2))
    network = PhotoNetwork(stem, run, mean.tolist(), std.tolist())
    keep_pixels_exact(PhotoTower(network, lambda image: np.asarray(image.resize((16, 16))), 16))
    assert torch.allclose(network(pixels), expected, atol=1e-5)
    assert torch.equal(seen[-1].bfloat16().float(), seen[-1]) == only_reader
