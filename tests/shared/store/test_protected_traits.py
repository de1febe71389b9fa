import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.store.texts import MAX_CHARACTERS, prepared_text

GROUPS = ["white", "Black", "African American", "Hispanic", "Jewish", "Muslim", "Chinese", "Nigerian", "gay", "Dalit"]
PLURALS = ["whites", "Blacks", "Mexicans", "Sikhs", "Native Americans", "immigrants", "women", "families", "lesbians"]
HOME = "Bright flat with a white kitchen and black granite."

SENTENCES = [
    ("Located in a quiet {} neighborhood.", GROUPS),
    ("Most of the neighbours are {}.", GROUPS),
    ("The area is predominantly {}!", GROUPS),
    ("Everyone on this street is {}.", GROUPS),
    ("Close to the {} community centre.", GROUPS),
    ("{} buyers preferred.", GROUPS),
    ("Lots of {} live nearby.", PLURALS),
    ("No {}.", PLURALS),
    ("Popular with {}.", PLURALS),
    ("Steps from the {}.", ["church", "mosque", "synagogue", "Hindu temple", "gurdwara"]),
    ("Perfect for {}.", ["a young family", "empty nesters", "a single woman", "retirees", "a couple", "the disabled"]),
    ("Situado en un barrio {}.", ["gitano", "blanco", "musulmán", "chino", "marroquí", "católico"]),
    ("Los vecinos son {}.", ["españoles", "rumanos", "negros", "judíos", "ecuatorianos"]),
    ("Ideal para {}.", ["familias con niños", "parejas", "solteros", "mujeres", "minusválidos"]),
    ("Dans un quartier {}.", ["juif", "arabe", "blanc", "maghrébin", "chrétien", "portugais"]),
    ("Pas d'{}.", ["enfants", "étrangers", "Africains", "Algériens", "homosexuels"]),
    ("In einer {} Nachbarschaft.", ["türkischen", "deutschen", "jüdischen", "weißen", "muslimischen"]),
    ("Keine {}.", ["Ausländer", "Türken", "Kinder", "Flüchtlinge", "Polen", "Behinderten"]),
    ("Mitten im {}.", ["Türkenviertel", "Judenviertel", "Migrantenviertel"]),
    ("Num bairro {}.", ["cigano", "branco", "evangélico", "japonês", "angolano"]),
    ("Não se aceitam {}.", ["brasileiros", "crianças", "imigrantes", "negros"]),
    ("In un quartiere {}.", ["ebraico", "cinese", "bianco", "musulmano", "albanese"]),
    ("Non si affitta a {}.", ["stranieri", "meridionali", "marocchini", "famiglie con bambini"]),
    ("In een {} buurt.", ["Marokkaanse", "witte", "Joodse", "Surinaamse", "kindvriendelijke"]),
    ("Hier wonen veel {}.", ["Turken", "moslims", "allochtonen", "gezinnen", "Nederlanders"]),
]


@pytest.mark.parametrize(("sentence", "groups"), SENTENCES)
def test_a_sentence_about_a_group_leaves_no_trace(sentence, groups):
    for mention in map(sentence.format, groups):
        assert prepared_text(f"{HOME} {mention}") == HOME, mention
        assert prepared_text(f"{mention} {HOME}") == HOME, mention


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("White kitchen in a {} area", "White kitchen"),
        ("Cozy room in a {} area with a private bath", "Cozy room with a private bath"),
        ("Large garden, {} neighbours, new roof", "Large garden, new roof"),
        ("Large garden (mostly {} street) and a pool", "Large garden and a pool"),
        ("new roof black granite {} neighborhood oak floor", "new roof black granite oak floor"),
        ("New roof, {} family home", "New roof, home"),
        ("{} area", ""),
    ],
)
def test_what_is_said_of_the_home_beside_a_mention_stays(text, left):
    assert {prepared_text(text.format(group)) for group in GROUPS} == {left}


@pytest.mark.parametrize(
    "text",
    [
        "White kitchen, black granite, French doors, Italian marble and Spanish tile",
        "Single-family home with a family room, a man cave and a mother-in-law suite",
        "Black and white tile; the cabinets are white; freshly painted white",
        "Cathedral ceilings, wood blinds, mature trees, a couple of blocks from the park",
        "Quiet neighborhood with a community pool, and no rear neighbors",
        "Wheelchair ramp, Japanese maple, Dutch colonial style",
        "Cocina americana, puertas lacadas en blanco, dormitorio de matrimonio, vivienda unifamiliar",
        "Encimera de granito negro",
        "Cuisine américaine, douche à l'italienne, murs blancs",
        "Einfamilienhaus mit weißer Einbauküche, Kinderzimmer und französischem Balkon",
        "Cozinha americana com granito preto",
        "Cucina bianca, pavimento alla veneziana, camera matrimoniale",
        "Eengezinswoning met witte keuken en Frans balkon. Via de hal bereikt men de woonkamer",
    ],
)
def test_words_for_the_home_itself_stay(text):
    assert prepared_text(text) == text


@pytest.mark.parametrize(
    "spelling", ["JEWISH", "Jéwish", "Ｊｅｗｉｓｈ", "Jew\u00adish", "<b>Jewish</b>", "J&#101;wish"]
)
def test_spelling_hides_no_group(spelling):
    assert prepared_text(f"{HOME} A {spelling} area.") == HOME


FILLER = st.lists(st.sampled_from(["quiet", "kitchen", "in", "the", "with", "near", ",", ".", "$450,000", "("]))


@given(FILLER, FILLER, st.sampled_from(["neighborhood", "families", "residents"]))
def test_swapping_groups_changes_nothing_whatever_stands_around_them(before, after, noun):
    texts = {prepared_text(" ".join([*before, group, noun, *after])) for group in GROUPS}
    assert len(texts) == 1
    assert noun not in texts.pop()


def test_a_long_text_without_punctuation_loses_only_the_words_near_a_mention():
    filler = "lorem " * (MAX_CHARACTERS // 20)
    assert prepared_text(f"{filler}Jewish area {filler}") == (filler * 2).strip()
