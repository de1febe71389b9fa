import csv
import gzip
import io
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.errors import InputError
from shared.tables import files as table_files
from shared.tables.layout import read_table

CLEAN = pd.DataFrame(
    {
        "id": ["007", "8", "9"],
        "street": ["Café Lane", "None", "Müller; Ost, 2"],
        "zip": ["02134", "98101", ""],
        "price": ["450000", "1250000", "99000"],
    }
)
CSV = CLEAN.to_csv(index=False)
LINES = CSV.splitlines(keepends=True)


def read(content, name="sales.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(Path(name))


SAVED = {
    "semicolons": CLEAN.to_csv(index=False, sep=";"),
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "pipes": CLEAN.to_csv(index=False, sep="|"),
    "all quoted": CLEAN.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "crlf": CSV.replace("\n", "\r\n"),
    "cr": CSV.replace("\n", "\r"),
    "bom": CSV.encode("utf-8-sig"),
    "utf-16": CSV.encode("utf-16"),
    "windows": CSV.encode("cp1252"),
    "title": "Sales of 2024\n\n" + CSV,
    "padded title": "Sales,,,\nExported by,Ann,,\n,,,\n" + CSV,
    "group names": "Home,Home,Place,Deal\n" + CSV,
    "sep line": "sep=;\n" + CLEAN.to_csv(index=False, sep=";"),
    "empty rows": "\n".join(LINES) + ",,,\n  \n",
    "trailing separator": CSV.replace("\n", ",\n"),
    "header twice": "".join([*LINES[:2], LINES[0], *LINES[2:]]),
    "total": CSV + "Total,,,1799000\n",
    "units": "".join([LINES[0], ",-,-,(USD)\n", *LINES[1:]]),
    "units in words": "".join([LINES[0], "no.,text,code,dollars\n", *LINES[1:]]),
    "fence": "```csv\n" + CSV + "```\n",
    "footnote": CSV + "Some listings are not included in this download\n",
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_resaved_file_reads_as_the_clean_one(content):
    assert read(content).cells.to_dict("list") == CLEAN.to_dict("list")


@pytest.mark.parametrize("name", ["a.csv.gz", "a.XLSX", "a.parquet", "a.jsonl"])
def test_other_formats_read_as_the_csv(name):
    typed = CLEAN.assign(price=CLEAN.price.astype(float))
    if name.endswith("gz"):
        Path(name).write_bytes(gzip.compress(CSV.encode()))
    elif name.endswith("XLSX"):
        with Path(name).open("wb") as stream, pd.ExcelWriter(stream, engine="openpyxl") as book:
            pd.DataFrame({"Notes": ["read me"]}).to_excel(book, sheet_name="About", index=False)
            typed[:2].to_excel(book, sheet_name="North", index=False, startrow=2)
            typed[2:].to_excel(book, sheet_name="South", index=False)
    elif name.endswith("parquet"):
        typed.to_parquet(name)
    else:
        typed.to_json(name, orient="records", lines=True)
    assert read_table(Path(name)).cells.to_dict("list") == CLEAN.to_dict("list")


def test_chinese_in_gbk():
    text = "小区,面积,价格\n新景家园,63,320\n首城国际,135,1150\n兴隆都市馨园,90,560\n"
    assert read(text.encode("gbk")).cells["小区"].tolist() == ["新景家园", "首城国际", "兴隆都市馨园"]


def test_decimal_commas_are_not_taken_for_separators():
    assert read("area;price\n12,5;100,25\n13,5;200,75\n").cells.area.tolist() == ["12,5", "13,5"]


def test_rows_keep_their_line_numbers_and_a_row_with_extra_cells_is_marked():
    rows = [f"{at},x,5\n" for at in range(3)]
    table = read("".join(["id,note,price\n", '7,"two\nlines",5\n', *rows, "8,big, sunny,5\n"]))
    assert table.cells.columns.tolist() == ["id", "note", "price"]
    assert table.cells.index.tolist() == [2, 4, 5, 6, 7]
    assert table.excess.tolist() == [0, 0, 0, 0, 1]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "no listings"),
        ("id,price\n", "a.csv", "no listings"),
        ('id,t,price\n1,"open,5\n2,b,6\n', "a.csv", "line 2: a quotation mark"),
        ("id,price\n1,2\n", "a.xlsx", "could not be read"),
        ("id,price\n1,2\n", "a.parquet", "could not be read"),
        (gzip.compress(CSV.encode())[:40], "a.csv.gz", "could not be read"),
        ('{"id": 1}\n{"id": \n', "a.jsonl", "line 2"),
        (",".join(f"c{at}" for at in range(2001)) + "\n1,2\n", "a.csv", "2,000 columns"),
    ],
    ids=range(8),
)
def test_a_broken_file_is_refused_with_its_cause(content, name, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


def test_the_size_limit_counts_what_a_gzip_unpacks_to(monkeypatch):
    monkeypatch.setattr(table_files, "MAX_BYTES", 10_000)
    with pytest.raises(InputError, match="limit"):
        read(gzip.compress(b"1,2\n" * 10_000), "a.csv.gz")


@given(st.lists(st.text('ab ,;"|\n\t', max_size=12), min_size=3, max_size=8), st.sampled_from(",;\t|"))
def test_any_quoted_text_survives_any_separator(notes, separator):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator).writerows(
        [["id", "note", "price"], *([n, t, 5] for n, t in enumerate(notes))]
    )
    assert read(stream.getvalue()).cells.note.tolist() == [note.strip() for note in notes]


def test_utf8_stays_utf8_among_symbols_and_control_codes():
    assert read("id,title\n1,\x1b[32m★★★ Côte\n2,♥\n").cells.title[2].endswith("Côte")


BODY = "A2,478000,2023-10-13,zone c,78.3,1956\nA3,695000,2023-01-02,zone f,98.7,2018\n"


@pytest.mark.parametrize(
    "first",
    [
        "A1,532000,2023-11-29,zone d,84.6,1990",
        "A1,532000,2023-11-29,,NA,1990",
        "A1,on request,2023-11-29,zone d,84.6,1990",
        "Sales of 2023\nA1,532000,2023-11-29,zone d,84.6,1990",
    ],
)
def test_a_file_without_a_header_is_refused(first):
    with pytest.raises(InputError, match=r"first row looks like data.*header is needed"):
        read(f"{first}\n{BODY}")


@pytest.mark.parametrize(
    "header", ["0,1,2,3,4,5", "1,2,3,4,5,6", "c1,c2,c3,c4,c5,c6", "id,2019,2020,zone,2021,2022", "id,2024-01,a,b,c,d"]
)
@pytest.mark.parametrize("body", [BODY, "1,2,3,4,5,6\n2,1,4,3,6,7\n", "a,1900,2050,b,1200,1300\n" * 2])
def test_numbers_may_be_names(header, body):
    assert list(read(f"{header}\n{body}").cells) == header.split(",")
