import gzip
import json
import random
from pathlib import Path

import openpyxl
import pytest

from shared.errors import InputError
from shared.tables.layout import read_table
from shared.tables.listings import Listings

RUSSIAN = "район площадь Центр Северный Заречье Южный"
JAPANESE = "地区 広さ 東町 緑が丘 中央区 みなとみらい"
FRENCH = "quartier intérieur Hôpital Préfecture Vallée Château"
WORDS = {  # two column names, then labels
    "cp1250": "dzielnica metraż Śródmieście Łódź Żoliborz Białołęka",
    "cp1251": RUSSIAN,
    "cp1252": FRENCH,
    "cp1253": "περιοχή εμβαδόν Κέντρο Γλυφάδα Κηφισιά Πειραιάς",
    "cp1254": "ilçe büyüklük Kadıköy Beşiktaş Şişli Bağcılar",
    "cp1255": "שכונה שטח מרכז רחביה תלפיות קטמון",
    "cp1256": "الحي المساحة الملز العليا النخيل الروضة",
    "cp1257": "rajonas dydis Žirmūnai Šnipiškės Pašilaičiai Justiniškės",
    "cp1258": "quâ\u0323n diê\u0323n Đô\u0301ng Hưng Phươ\u0300ng Đư\u0301c",
    "cp874": "เขต พื้นที่ บางนา สาทร ดินแดง ลาดพร้าว",
    "koi8-r": RUSSIAN,
    "cp932": JAPANESE,
    "euc-jp": JAPANESE,
    "cp949": "지역 면적 강남구 서초구 마포구 송파구",
    "gbk": "小区 面积 新景家园 首城国际 朝阳区 海淀区",
    "cp950": "行政區 面積 大安區 信義區 中山區 萬華區",
    "mac-roman": FRENCH,
    "utf-16": JAPANESE,
    "utf-16-be": RUSSIAN,
    "utf-32": RUSSIAN,
}


def read(content, name="sales.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(Path(name))


@pytest.mark.parametrize("encoding", WORDS)
def test_any_common_encoding_reads_as_its_utf8_copy(encoding):
    district, area, *labels = WORDS[encoding].split()
    rng = random.Random(0)
    for size in (20, 300, 3000):
        rows = [["id", district, area], *([at, rng.choice(labels), rng.randint(20, 300)] for at in range(size))]
        separator = rng.choice(",;\t|")
        text = "".join(separator.join(map(str, row)) + "\r\n" for row in rows)
        table = read(text.encode(encoding))
        assert table.cells.equals(read(text).cells)
        assert bool(table.notes) != encoding.startswith("utf")


@pytest.mark.parametrize("encoding", WORDS)
def test_known_labels_settle_the_encoding_of_one_row(encoding):
    labels = WORDS[encoding].split()[2:]
    for label in labels:
        Path("one.csv").write_bytes(f"id,district,area\n1,{label},80\n".encode(encoding))
        assert Listings.read([Path("one.csv")], labels=[each.lower() for each in labels]).cells.district[0] == label


def test_an_earlier_table_settles_the_encoding_of_a_later_one():
    Path("sales.csv").write_text("id,kind\n1,マンション\n2,アパート\n", encoding="utf-8")
    Path("new.csv").write_text("id,kind\n3,マンション\n4,アパート\n", encoding="euc-jp")
    assert Listings.read([Path("sales.csv"), Path("new.csv")]).cells.kind.tolist() == ["マンション", "アパート"] * 2


@pytest.mark.parametrize("cell", ["£450000", "£", "Café", "é", "120 m²", "O’Brien Road", "a – b", "€ 900"])
def test_one_western_character_at_the_end_of_a_large_file(cell):
    table = read(("id,note,price\n" + "1,Elm Road,450000\n" * 20_000 + f"2,{cell},5\n").encode("cp1252"))
    assert table.cells.note.iloc[-1] == cell


def test_a_guessed_encoding_is_named_with_words_to_check():
    (note,) = read("id,район\n1,Северный\n2,Заречье\n".encode("cp1251")).notes
    assert 'guessed as cp1251. If "район", "Северный", "Заречье" is garbled' in note


def workbook(sheets, hidden=(), stray=None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, prices in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in [["kind", "price"], *(["flat", price] for price in prices)]:
            sheet.append(row)
        sheet["XFD900000"].number_format = "0.00"  # formatted and empty, so no stray cell
    if stray:
        book[stray[0]][stray[1]] = "x"
    book.save("sales.xlsx")
    return read_table(Path("sales.xlsx"))


def test_hidden_sheets_are_passed_over_and_merged_ones_named():
    table = workbook({"North": [1, 2], "Old": [7, 8, 9], "South": [3]}, hidden=["Old"], stray=("Old", "CQ1048576"))
    assert table.cells.price.tolist() == ["1", "2", "3"]
    assert '"Old" is hidden' in table.notes[0]
    assert '"North", "South"' in table.notes[1]


def test_a_workbook_whose_listings_are_hidden_says_so():
    with pytest.raises(InputError, match='"Sales" is hidden'):
        workbook({"Cover": [], "Sales": [1, 2]}, hidden=["Sales"])


@pytest.mark.parametrize("cell", ["CQ1048576", "XFD1048576", "A1048576", "XFD2"])
@pytest.mark.parametrize("sheet", ["Sales", "Notes"])
def test_a_stray_far_cell_is_named(sheet, cell):
    with pytest.raises(InputError, match=f'"{sheet}" has a stray cell at {cell},'):
        workbook({"Sales": [1, 2, 3], "Notes": []}, stray=(sheet, cell))


SQUARE = [[[0, 50], [2, 50], [2, 52], [0, 52], [0, 50]]]
SHAPES = [
    ({"type": "Point", "coordinates": [-72.71434, 41.50176, 12]}, "POINT (-72.71434 41.50176)"),
    ({"type": "Point", "coordinates": [-0.00001, 51]}, "POINT (-0.00001 51)"),
    ({"type": "Polygon", "coordinates": SQUARE}, "POINT (1 51)"),
    ({"type": "MultiPolygon", "bbox": [0, 50, 2, 52], "coordinates": [SQUARE]}, "POINT (1 51)"),
    ({"type": "GeometryCollection", "geometries": [{"type": "Point", "coordinates": [3, 4]}]}, "POINT (3 4)"),
    ({"type": "Point", "coordinates": []}, ""),
    (None, ""),
]
FEATURES = [{"type": "Feature", "properties": {"type": "flat", "price": 5}, "geometry": shape} for shape, _ in SHAPES]
COLLECTION = {"type": "FeatureCollection", "features": FEATURES}
GEOJSON = {
    "a.geojson": json.dumps(COLLECTION),
    "a.json": json.dumps(COLLECTION, indent=2),
    "a.geojson.gz": gzip.compress(json.dumps(COLLECTION).encode()),
    "a.geojsonl": "\n".join(map(json.dumps, FEATURES)),
    "a.geojsons": "".join(f"\x1e{json.dumps(feature)}\n" for feature in FEATURES),
}


@pytest.mark.parametrize("name", GEOJSON)
def test_geojson_gives_its_properties_and_one_point(name):
    rows = [{"type": "flat", "price": "5", "geometry": point} for _, point in SHAPES]
    assert read(GEOJSON[name], name).cells.to_dict("records") == rows


RECORDS = [{"id": "a", "size": {"m2": 80}}, {"id": "b", "size": {"m2": 95}}]


@pytest.mark.parametrize("value", [RECORDS, {"tags": ["x"], "results": RECORDS}, {"data": {"items": RECORDS}}])
def test_pretty_or_wrapped_json_gives_its_records(value):
    cells = read(json.dumps(value, indent=2), "a.json").cells
    assert cells.to_dict("list") == {"id": ["a", "b"], "size.m2": ["80", "95"]}


def test_one_json_line_is_a_listing_whatever_lists_it_holds():
    assert read(json.dumps({"id": "x", "rooms": RECORDS}), "a.jsonl").cells.id.tolist() == ["x"]
