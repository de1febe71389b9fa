from hypothesis import given
from hypothesis import strategies as st

from extract.encoders.tokenizer import Tokenizer
from extract.inference.texts import TextPipeline
from extract.runtimes.device import Device


@given(st.lists(st.integers(1, 600), max_size=200))
def test_every_text_is_batched_once_within_the_budget_and_with_little_padding(lengths):
    tokenizer = Tokenizer(lambda texts: [[0] * int(text) for text in texts], 0)
    device = Device("cpu", False, "test")
    batches = list(TextPipeline("toy", tokenizer, None, device).batches(enumerate(map(str, lengths))))
    assert {key: len(row) for batch in batches for key, row in batch.items()} == dict(enumerate(lengths))
    assert sum(map(len, batches)) == len(lengths)
    for sizes in ([len(row) for row in batch.values()] for batch in batches):
        assert max(sizes) * len(sizes) <= min(device.tokens_per_batch, sum(sizes) + device.padding_per_batch)
