import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from extract.encoders.tokenizer import Tokenizer
from extract.inference.texts import TextPipeline
from extract.runtimes.device import Device


@given(st.lists(st.integers(1, 600), max_size=200))
def test_every_text_is_batched_once_within_the_budget_and_with_little_padding(lengths):
    tokenizer = Tokenizer(lambda texts: [[0] * int(text) for text in texts], 0)
    device = Device("cpu", False, "test")
    batches = list(TextPipeline("toy", tokenizer, None, device, 0).batches(enumerate(map(str, lengths))))
    assert {key: len(row) for batch in batches for key, (row,) in batch.items()} == dict(enumerate(lengths))
    assert sum(map(len, batches)) == len(lengths)
    for sizes in ([len(row) for (row,) in batch.values()] for batch in batches):
        assert max(sizes) * len(sizes) <= min(device.tokens_per_batch, sum(sizes) + device.padding_per_batch)


LIMIT = 10


def word_lengths(texts):
    """A token for each word, and an end mark."""
    return [[*map(len, text.split()[: LIMIT - 1]), 99] for text in texts]


def padded_word_lengths(texts):
    return [row + [0] * (LIMIT - len(row)) for row in word_lengths(texts)]


@pytest.mark.parametrize("tokenize", [word_lengths, padded_word_lengths])
@given(st.lists(st.lists(st.integers(1, 9), min_size=1, max_size=200), max_size=5))
def test_windows_hold_every_word_once_and_in_order(tokenize, texts):
    written = [" ".join("x" * length for length in text) for text in texts]
    for text, windows in zip(texts, Tokenizer(tokenize, 0).windows(written, 10), strict=True):
        assert [token for row in windows for token in row if token not in (0, 99)] == text
        assert len(windows) == 1 or len(text) >= LIMIT - 2


def test_windows_are_bounded_and_then_spread_over_the_text():
    text = " ".join(["a"] * 600 + ["bbb"] * 100)
    windows = Tokenizer(word_lengths, 0).windows([text], 2)[0]
    assert [row[0] for row in windows] == [1, 1, 1, 3]


def test_a_text_without_spaces_is_halved_too():
    letters = Tokenizer(lambda texts: [[*map(ord, text[: LIMIT - 1]), 0] for text in texts], 0)
    text = "南北通透精装修近地铁" * 5
    assert "".join(chr(token) for row in letters.windows([text], 10)[0] for token in row[:-1]) == text


def test_a_vector_is_the_mean_of_its_windows_weighted_by_their_tokens():
    def mean_token(tokens, mask):
        return (tokens.sum(axis=1) / mask.sum(axis=1))[:, None].astype(np.float16)

    pipeline = TextPipeline("toy", Tokenizer(word_lengths, 0), mean_token, Device("cpu", False, "test"), 10)
    (batch,) = pipeline.run([("long", "a " * 7 + "bbbb bbbb bbbb"), ("short", "cc")])
    vectors = dict(zip(*batch.vectors["toy"], strict=True))
    assert batch.tokens == {"long": 12, "short": 2}
    assert vectors["long"][0] == pytest.approx((7 + 12 + 2 * 99) / 12, abs=0.05)
    assert vectors["short"][0] == (2 + 99) / 2
