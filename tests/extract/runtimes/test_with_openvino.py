from pathlib import Path

import pytest

from extract.job import extract
from extract.runtimes import with_openvino
from scripts.town import write_town

pytestmark = pytest.mark.skipif(not with_openvino.installed(), reason="OpenVINO is installed on x86-64 Linux only")


@pytest.mark.parametrize(("error", "tries", "told"), [(ValueError("odd layer"), 1, 2), (MemoryError(), 2, 0)])
def test_a_failed_conversion_is_told_and_remembered_unless_memory_ran_out(toys, monkeypatch, error, tries, told):
    attempts = []
    said = []

    def fail(*arguments, **options):
        attempts.append(error)
        raise error

    monkeypatch.setenv("HOMEWORTH_CACHE", "own cache")
    monkeypatch.setattr("openvino.convert_model", fail)
    write_town(Path(), 1)
    for store in ("first.h5", "second.h5"):
        summary = extract("images", encoders=[f"net={toys['convnext']}"], store=store, say=said.append)
        assert summary.modes["net on photos"].runtime == "torch"
    assert len(attempts) == tries
    assert said.count("net runs in torch, as OpenVINO could not convert it: odd layer.") == told
