from pathlib import Path

import pandas as pd
import pytest

from extract.encoders.choice import DEFAULTS, choose_encoders, encoders_to_remember
from extract.job import extract
from scripts.town import town_listings
from shared.errors import InputError
from shared.store.reader import Block, Fingerprint, Store, stored_blocks

FIVE = {"resnet50", "convnext", "clip", "deberta", "minilm"}


def store_with(**kinds):
    store = Store(Path(), None)
    for name, its_kinds in kinds.items():
        for kind in its_kinds.split():
            store.blocks[kind][name] = Block(Fingerprint("w", "p", "q"), f"someone/{name}", 4)
    return store


def chosen(asked, store=None, **options):
    return {choice.name: choice.kinds for choice in choose_encoders(asked, store or store_with(), **options)}


def after_run(asked, store, **options):
    """As a run leaves it, if the weights of all but clip are not to be had."""
    remembered = encoders_to_remember(choose_encoders(asked, store, **options), store)
    store = store_with(clip="photos prompts")
    store.sources.encoders = remembered
    return store


def test_siglip_joins_a_new_store_and_not_an_old_one():
    assert chosen(None).keys() == FIVE | {"siglip2"}
    assert chosen(None)["siglip2"] == ("photos", "prompts")
    old = store_with(clip="photos prompts", mine="texts")
    assert chosen(None, old).keys() == FIVE | {"mine"}
    assert encoders_to_remember(choose_encoders(None, old), old) == {}
    assert chosen(None, store_with(siglip2="photos prompts"))["siglip2"] == ("photos", "prompts")


@pytest.mark.parametrize("asked", [None, "fast", "best"])
@pytest.mark.parametrize("english", [True, False])
def test_a_plain_run_goes_on_with_what_the_store_was_begun_with(asked, english):
    store = after_run(asked, store_with(), english=english)
    assert chosen(None, store) == chosen(asked, english=english)


def test_one_fast_run_takes_no_encoder_from_a_store():
    assert chosen(None, after_run("fast", store_with(clip="photos prompts"))) == chosen(None, store_with(clip="photos"))


def test_sets_mix_with_names_and_only_names_are_insisted_on():
    choices = choose_encoders(["fast", "siglip2", "minilm=./mine"], store_with())
    assert {choice.name: choice.named for choice in choices} == {"clip": False, "minilm": True, "siglip2": True}
    assert chosen("best").keys() == chosen("default").keys() | {"dinov2-small"}
    with pytest.raises(InputError, match='Closest: "fast"'):
        chosen("fasst")


def test_a_hub_id_keeps_the_name_that_it_had():
    assert list(chosen([DEFAULTS["clip"][0], DEFAULTS["siglip2"][0]])) == ["clip", "siglip2-base-patch16-224"]


def test_the_language_counts_only_until_the_store_has_texts():
    assert chosen("fast", english=False).keys() == {"clip", "multilingual"}
    assert "multilingual" in chosen(None, store_with(clip="photos"), english=False)
    assert "multilingual" not in chosen(None, store_with(minilm="texts"), english=False)
    assert chosen("fast", store_with(multilingual="texts"), english=True).keys() == {"clip", "multilingual"}


def test_a_table_in_spanish_gets_the_multilingual_encoder_and_keeps_it(toy_defaults):
    titles = [f"Piso luminoso de {size} metros con terraza, muy cerca del centro" for size in range(40, 70)]
    pd.DataFrame({"id": range(30), "title": titles}).to_csv("listings.csv", index=False)
    said = []
    assert extract(listings="listings.csv", encoders="fast", runtime="torch", say=said.append).texts.done == 30
    assert any("not in English" in line for line in said)
    town_listings(200, first_id=100)[0][["id", "title"]].to_csv("more.csv", index=False)
    extract(listings="more.csv", runtime="torch")
    assert list(stored_blocks(Path("embeddings.h5"))["texts"]) == ["multilingual"]


def test_an_encoder_can_be_told_to_read_only_the_start_of_a_text():
    choices = choose_encoders(["minilm:cut", "mine=org/model:cut", "clip"], Store(Path("new.h5"), None))
    assert [each.reads_windows for each in choices] == [False, False, True]
    assert choices[1].source == "org/model"
