import bz2
import gzip
import io
import json
import lzma
from datetime import date
from decimal import Decimal

import pyarrow
import pyarrow.parquet
import pytest
import zstandard
from openpyxl import Workbook
from PIL import Image

from oloproof_files.suite import Suite
from oloproof_schema.canonical import decode_lines
from oloproof_schema.errors import InputError
from oloproof_schema.runs.suite import DatasetSpec
from support.project import cases

ROWS = [
    {"id": "1", "zip": "00123", "income": 1.5, "note": "a, é\nb", "vip": True, "label": 1},
    {"id": "2", "zip": "12345", "income": None, "note": "NA", "vip": False, "label": 0},
]
CSV = 'id,zip,income,note,vip,label\n1,00123,1.5,"a, é\nb",true,1\n2,12345,,NA,false,0\n'
JSONL = "".join(json.dumps(row) + "\n" for row in ROWS)


def workbook(**sheets):
    book = Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


def read(project, name, content=None, **roles):
    if content is not None:
        (project.root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    suite = Suite(DatasetSpec(path=name, **roles), project.root)
    chunks = [{name: cells.data for name, cells in cases.cells.items()} for cases in suite]
    return suite.digest, {column: decode_lines(b"".join(chunk[column] for chunk in chunks)) for column in chunks[0]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", "\ufeff" + JSONL.replace("\n", "\r\n\r\n")),
        ("a.jsonl", JSONL.replace("null", "NaN").replace('"id": "1"', '"id": 1').strip()),
        ("a.jsonl.gz", gzip.compress(JSONL.encode())),
        ("a.json", json.dumps(ROWS, indent=2)),
        ("a.json", json.dumps({"cases": ROWS})),
        ("a.csv", CSV),
        ("a.csv", CSV.replace("id,", "ID,").replace("label", "Label")),
        ("A.CSV", "\ufeff" + CSV.replace("\n", "\r\n") + ",,,,,\r\n\r\n"),
        ("a.csv", 'sep=;\nid;zip;income;note;vip;label\n1;00123;1,5;"a, é\nb";TRUE;1\n\n2;12345;NA;NA;FALSE;0'),
        ("a.csv", ',id,zip,income,note,vip,label\n0,1,00123,1.5,"a, é\nb",True,1\n1,2,12345,,NA,False,0\n'),
        ("a.tsv", 'id\tzip\tincome\tnote\tvip\tlabel\n1\t00123\t1.5\t"a, é\nb"\ttrue\t1\n2\t12345\t\tNA\tfalse\t0\n'),
        ("a.parquet", None),
        ("a.csv", "Loans, first quarter\nExported,today\n\n" + CSV),
        ("a.csv", "Loans,,,,,\n" + CSV),
        ("a.csv.bz2", bz2.compress(CSV.encode())),
        ("a.csv.xz", lzma.compress(CSV.encode())),
        ("a.jsonl.zst", zstandard.compress(JSONL.encode())),
        (
            "a.xlsx",
            workbook(data=[["Loans"], [], list(ROWS[0]), *(list(row.values()) for row in ROWS)], notes=[["Read me"]]),
        ),
    ],
)
def test_however_it_is_saved_it_is_the_same_suite(project, name, content):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS), project.root / "a.parquet")
    digest, columns = read(project, name, content, expected=["label"])
    assert columns["input"] == [{k: v for k, v in row.items() if k not in ("id", "label")} for row in ROWS]
    assert digest == read(project, "clean.jsonl", JSONL, expected=["label"])[0]


def test_a_code_far_down_a_column_makes_all_of_it_text(project):
    _, columns = read(project, "a.csv", "zip,y\n" + "12345,1\n" * 40_000 + "00123,1\n", expected=["y"])
    assert (columns["input"][0], columns["id"][-1]) == ({"zip": "12345"}, "row-40001")


def test_roles_types_and_dotted_headers(project):
    text = "key,Sepal.Length,code,site,who,y\n7,5.1,12,n,p,1\n"
    roles = {"id": "key", "expected": "y", "metadata": ["site"], "group_id": "who", "types": {"code": "text"}}
    _, columns = read(project, "a.csv", text, **roles)
    assert [columns[name][0] for name in ("id", "input", "expected", "metadata", "group")] == [
        "7",
        {"Sepal.Length": 5.1, "code": "12"},
        {"y": 1},
        {"site": "n"},
        "p",
    ]
    _, columns = read(project, "b.csv", "input.a.b,input.c,expected\n1,x,y\n")
    assert (columns["input"], columns["expected"]) == ([{"a": {"b": 1}, "c": "x"}], ["y"])


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("a.jsonl", "", "no cases"),
        ("a.jsonl", '{"input": 1}\n{"input": }\n', "a.jsonl:2:11: invalid JSON"),
        ("a.jsonl", '{"input": 1}\n\n[1]\n', "a.jsonl:3:1: a row must be a JSON object"),
        ("a.jsonl", '{"input": 1}\n{"expected": 1}\n', "a.jsonl:2:1: this case has no `input`"),
        ("a.jsonl", '{"input": 1, "expectd": 1}\n', "did you mean `expected`?"),
        ("a.jsonl", '{"input": 1, "id": [1]}\n', "`id` must be text or a whole number"),
        ("a.jsonl", '{"input": Infinity}\n', "infinite"),
        ("a.jsonl", '{"input": "é"}\n'.encode("latin-1"), "not UTF-8"),
        ("a.jsonl", '{"input": 1}\n'.encode("utf-16"), "not UTF-8"),
        ("a.jsonl", '[\n {"input": 1}\n]', "name a JSON file `.json`"),
        ("a.json", '{"input": 1}\n{"input": 2}\n', "name the file `.jsonl`"),
        ("a.jsonl.gz", gzip.compress(b'{"input": 1}\n')[:-6], "cannot read"),
        ("a.csv", "x,y\n1,2\n", "expected: [COLUMN]"),
        ("a.csv", "input,expected\n1,2\n1,2,3\n", "a.csv:3:1: this row has 3 cells"),
        ("a.csv", "input,input\n1,2\n", "two columns are named `input`"),
        ("a.csv", 'input\n"open\nmore\n', "a.csv:2: invalid CSV"),
        ("a.csv", 'input,expected\n5,a\n"1,234",a\n', "`1,234` in column `input` has two readings"),
        ("a.csv", "input,expected\n5,a\n12%,a\n", "`12%` in column `input`"),
        ("a.csv", "input,expected\n" + "5,a\n" * 20 + "about 6,a\n", "a.csv:22:1: `about 6` in column `input`"),
        ("a.csv", "input;expected\n1,5;1.234\n", "`1.234` in column `expected`"),
        ("a.csv", 'input,expected\n"1,2",a\n', "`1,2` in column `input`"),
        ("a.parquet", "PAR1", "invalid Parquet"),
        ("a.xlsx", "x", "invalid workbook"),
        ("a.xlsx", workbook(train=[["input"], [1]], test=[["input"], [2]]), "the sheets `train`"),
        ("a.xlsx", workbook(test=[["input"], ["=1+1"]]), "A2 has no saved result"),
        ("a.xls", "x", "cannot tell the format"),
        ("a.csv.xz", b"not packed at all", "cannot read"),
        ("a.csv", "input;expected\n52.000;a\n", "`52.000` in column `input` has two readings"),
        ("a.csv", "input,expected\n1.5,a\ninf,a\n", "`inf` in column `input` is infinite"),
        ("a.csv", "input,expected\na,1\na,None\n", "`None` in column `expected` may be an answer"),
        ("a.csv", "input,expected\n" + "5,a\n" * 17 + "unknown,a\n" * 3, "`unknown` in column `input`"),
        ("a.csv", "input,expected\n555 123 456,a\n", "`555 123 456` in column `input`"),
    ],
)
def test_a_bad_suite_is_refused_by_place(project, name, content, complaint):
    with pytest.raises(InputError) as refusal:
        read(project, name, content)
    assert complaint in str(refusal.value)


def test_a_named_file_must_lie_within_the_project(project, tmp_path):
    (tmp_path / "outside.png").write_bytes(b"x")
    (project.root / "link.png").symlink_to(tmp_path / "outside.png")
    for name in ("../outside.png", "link.png"):
        with pytest.raises(InputError, match="lies outside"):
            read(project, "a.jsonl", json.dumps({"input": {"image": name}}))


def test_a_bad_suite_leaves_the_store_as_it_was(project):
    project.setup().cli("run")
    before = project.snapshot(".oloproof")
    project.write("suite.jsonl", [*cases(40_000), {"id": "c0", "input": 1}])
    outcome = project.cli("run")
    assert (outcome.code, project.snapshot(".oloproof")) == (2, before)
    assert "line 1 and line 40001" in outcome.err


def test_a_row_without_a_label_is_named_and_counts_as_missing(project):
    project.setup(dataset={"path": "a.csv", "expected": "label"})
    project.write("a.csv", "say,label\n" + "a,a\n" * 60 + "Total,\n")
    outcome = project.cli("run", "--json")
    assert (outcome.decision["failures"], outcome.decision["cases"]["missing"]) == (0, 1)
    assert "first on line 62 of a.csv" in outcome.err


@pytest.mark.parametrize(
    ("cells", "keys", "values"),
    [
        (["52.000", "1.234,5"], {}, [52_000, 1234.5]),
        (["52.000"], {"decimal": ","}, [52_000]),
        (["52.000"], {"decimal": "."}, [52.0]),
        (["12%", "0.5%"], {}, [0.12, 0.005]),
        (["$1,200", "($3.50)", ""], {}, [1200, -3.5, None]),
        (["1\xa0200,50 €"], {}, [1200.5]),
        (["\uff11\uff0e\uff15"], {}, [1.5]),
        (["3.10", "3.1"], {}, ["3.10", "3.1"]),
        (["3.10", "3.1", "3.05"], {}, [3.1, 3.1, 3.05]),
        (["+4930123", "110"], {}, ["+4930123", "110"]),
        (["None", "Some"], {}, ["None", "Some"]),
        (["1", "None"], {"types": {"x": "text"}}, ["1", "None"]),
        (["1", "2", "unknown", "unknown"], {"blanks": ["unknown"]}, [1, 2, None, None]),
        (["1", "2", "5+", "5+"], {}, ["1", "2", "5+", "5+"]),
    ],
)
def test_a_column_settles_what_its_cells_mean(project, cells, keys, values):
    text = "x;y\n" + "".join(f"{cell};a\n" for cell in cells)
    assert [row["x"] for row in read(project, "a.csv", text, expected=["y"], **keys)[1]["input"]] == values


def test_a_quote_that_never_closes_swallows_no_row_of_a_tsv(project):
    texts = ['"Well, he said', "plain", 'so it ends"', '"quoted" twice']
    assert read(project, "a.tsv", "input\texpected\n" + "".join(f"{text}\ta\n" for text in texts))[1]["input"] == texts


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize(("name", "text"), [("a.csv", CSV), ("a.jsonl", JSONL.replace("\\u00e9", "é"))])
def test_another_encoding_is_read_once_it_is_named(project, encoding, name, text):
    with pytest.raises(InputError) as refusal:
        read(project, name, text.encode(encoding), expected=["label"])
    assert "`encoding: NAME` under `dataset`" in refusal.value.diagnostics[0].hint
    assert read(project, name, expected=["label"], encoding=encoding) == read(project, name, text, expected=["label"])


def test_shards_share_their_types_and_folders_are_columns(project):
    for name, text in {
        "year=2025/a.csv": "zip,y\n12345,1\n",
        "year=2026/b.csv": "y,zip\n0,00123\n",
        "_SUCCESS": "",
    }.items():
        project.write(f"data/{name}", text)
    _, columns = read(project, "data", expected=["y"])
    assert columns["input"] == [{"zip": "12345", "year": 2025}, {"zip": "00123", "year": 2026}]
    project.write("data/c.csv", "postcode,y\n1,1\n")
    with pytest.raises(InputError, match="differ in the column"):
        read(project, "data", expected=["y"])


def test_every_parquet_type_is_a_plain_value(project):
    columns = {
        "price": ([Decimal("1.50")], None, 1.5),
        "at": ([1767312000_000_000_001], pyarrow.timestamp("ns"), "2026-01-02T00:00:00.000000001"),
        "day": ([date(2026, 1, 2)], None, "2026-01-02"),
        "plan": (["gold"], pyarrow.dictionary(pyarrow.int8(), pyarrow.string()), "gold"),
        "counts": ([[("a", 1)]], pyarrow.map_(pyarrow.string(), pyarrow.int8()), {"a": 1}),
        "prices": ([[Decimal(2)]], None, [2]),
    }
    table = pyarrow.table(
        {name: pyarrow.array(values, kind) for name, (values, kind, _) in columns.items()} | {"y": [1]}
    )
    (project.root / "data/region=north").mkdir(parents=True)
    pyarrow.parquet.write_table(table, project.root / "data/region=north/0.parquet")
    wanted = {name: value for name, (*_, value) in columns.items()} | {"region": "north"}
    assert read(project, "data", expected=["y"])[1]["input"] == [wanted]


def test_an_image_inside_parquet_reaches_the_system_as_a_file(project):
    rows = []
    for width in range(1, 31):
        Image.new("L", (width, 1)).save(data := io.BytesIO(), "PNG")
        rows.append({"image": {"bytes": data.getvalue(), "path": "a.png"}, "label": width})
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), project.root / "a.parquet")
    app = "from PIL import Image\ndef predict(case):\n    return {'label': Image.open(case['image']).width}\n"
    project.setup(app=app, dataset={"path": "a.parquet", "expected": "label"})
    assert project.cli("plan", "--dry-run").code == 0 and not (project.root / ".oloproof").exists()
    assert [project.cli(command).code for command in ("run", "gate")] == [0, 0]


def test_cells_merged_downwards_share_their_value(project):
    import pandas as pd

    table = pd.DataFrame({"team": ["a", "a", "b"], "n": [1, 2, 3], "y": 0})
    table.set_index(["team", "n"]).to_excel(project.root / "a.xlsx")
    assert read(project, "a.xlsx", expected=["y"])[1]["input"] == table[["team", "n"]].to_dict("records")
