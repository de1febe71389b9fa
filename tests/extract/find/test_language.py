import pytest

from extract.find.language import mostly_english
from scripts.town import town_listings
from shared.store.texts import text_digest


def by_digest(texts):
    return {text_digest(text): text for text in texts}


@pytest.mark.parametrize(
    "title",
    [
        "Piso luminoso de {} metros con terraza, muy cerca del centro",
        "Helle Wohnung mit Balkon in ruhiger Lage, {} Quadratmeter",
        "Ruime eengezinswoning van {} meter met tuin op het zuiden",
        "Светлая квартира {} м с ремонтом рядом с метро",
        "南北通透 精装修 近地铁 三室两厅 {}平米",
    ],
)
def test_another_language_is_told_from_english(title):
    assert not mostly_english(by_digest(map(title.format, range(100))))


def test_english_titles_with_a_few_others_and_too_little_text_are_english():
    assert mostly_english(by_digest([*town_listings(300)[0].title, "Château à vendre", "Casa con jardín"]))
    assert mostly_english(by_digest(["Casa"]))
    assert mostly_english({})
