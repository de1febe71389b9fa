import pytest

from extract.serve.command import main


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--host", "0.0.0.0"], "needs a token"),
        (["--port", "70000"], "--port must be"),
        (["--max-queue", "0"], "1 or more"),
        (["--store", "."], "not a file"),
        (["--port", "0", "--encoders", "minilim"], 'Closest: "minilm"'),
    ],
)
def test_a_bad_start_ends_with_status_2(arguments, message, capsys, monkeypatch):
    monkeypatch.delenv("HOMEWORTH_TOKEN", raising=False)
    assert main(arguments) == 2
    assert message in capsys.readouterr().err
