import gzip
import json

import pyarrow
import pyarrow.parquet
import pytest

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
        ("a.csv", 'input,expected\n5,a\n"1,234",a\n', "`1,234` in column `input` is not a plain number"),
        ("a.csv", "input,expected\n5,a\n12%,a\n", "`12%` in column `input`"),
        ("a.csv", "input,expected\n" + "5,a\n" * 20 + "about 6,a\n", "a.csv:22:1: `about 6` in column `input`"),
        ("a.csv", "input;expected\n1,5;1.234\n", "`1.234` in column `expected`"),
        ("a.csv", 'input,expected\n"1,2",a\n', "`1,2` in column `input`"),
        ("a.parquet", "PAR1", "invalid Parquet"),
        ("a.xlsx", "x", "cannot tell the format"),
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
