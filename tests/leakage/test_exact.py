import gzip
import json

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.parquet
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from oloproof_runtime.leakage.values import Form

NAN = float("nan")
LONG = "A long passage about nothing in particular. " * 10
LOANS = [{"features": {"income": 40.5 + n, "age": 30 + n, "region": "North East"}} for n in range(3)]
TABLE = "id,income,age,region,label,fee\n1,99.5,1,West,no,$3\n2,41.5,31,north  east,yes,$4\n"


@pytest.mark.parametrize(
    ("case", "row"),
    [
        ({"c": -0.0, "b": None, "a": 1.0}, {"a": 1, "b": NAN, "c": 0.0}),
        ({"text": "Hello  World"}, {"text": " hello\tWORLD\n"}),
        ({"text": "caf\u00e9"}, {"text": "cafe\u0301"}),
        ({"text": LONG}, {"text": LONG.upper().replace(" ", "\n ")}),
        ({"a": 1}, {"input": {"a": 1}, "expected": {"label": "other"}}),
        ({"features": {"a": 1}}, {"a": 1, "unrelated": 2}),
        ({"features": {"a": 1}}, {"input.features.a": 1, "a": 2}),
        ({"x": {"v": 1}, "y": {"v": 2}}, {"y.v": 2, "x.v": 1}),
        ({"zip": 12345}, {"ZIP": "12345"}),
        ({"v": [1, [2.0, "A"], {"k": 1, "l": None}]}, {"v": [1.0, [2, "a"], {"k": 1}]}),
        ({"instruction": "Add", "input": "1 2"}, {"instruction": "add", "input": "1 2", "output": "3"}),
        ({"text": "Hi there"}, {"input": "hi there"}),
        ("Hi there", {"input": "hi there"}),
        ({"a": 0.1}, {"a": float(np.float32(0.1))}),
        ({"a": float(np.float32(0.1))}, {"a": 0.1}),
        ({"v": [1 / 3, 2 / 3]}, {"v": [0.3333333333, 0.6666666667]}),
        ({"a": 20_000_001}, {"a": float(np.float32(20_000_001))}),
        ({"a": True, "v": [False]}, {"a": 1, "v": [0]}),
        ({"zip": "02134"}, {"zip": 2134}),
        ({"day": "2026-01-02"}, {"day": "2026-01-02 00:00:00"}),
        ({"day": "2026-01-02"}, {"day": 1767312000000}),
        ({"day": "1970-03-01"}, {"day": 5097600000}),
        ({"day": 1767312000}, {"day": "2026-01-02T01:00:00+01:00"}),
        ({"a": 0.038075906433423026}, {"a": 0.0380759053}),
        ({"wait": "PT1.5S"}, {"wait": "0 days 00:00:01.500000"}),
        ({"idx": 0, "a": 1}, {"idx": 7, "a": 1}),
        ({"request_id": "r-1", "a": 1}, {"request_id": "r-2", "a": 1}),
    ],
)
def test_a_copy_is_leaked_however_it_is_written(check, case, row):
    outcome = check([case], [row])
    assert (outcome.code, outcome.json["status"], outcome.json["leaked"]) == (3, "leaked", ["c0"])


@pytest.mark.parametrize(
    ("case", "row"),
    [
        ({"a": 2**53}, {"a": 2**53 + 1}),
        ({"a": float(2**53)}, {"a": 2**53 + 1}),
        ({"a": True}, {"a": 0}),
        ({"a": 20_000_001}, {"a": 20_000_000}),
        ({"a": "2026-01-02"}, {"a": "2026-01-02 00:00:01"}),
        ({"a": 1.5, "user_id": 7}, {"a": 1.5, "user_id": 8}),
        ({"a": -1}, {"a": -2}),
        ({"a": 0.1}, {"a": 0.1000001}),
        ({"a": [1, 2]}, {"a": [2, 1]}),
        ({"a": 1, "b": 2}, {"a": 2, "b": 1}),
        ({"a": "00123x"}, {"a": "123x"}),
        ({"text": f"{LONG}yes {LONG}"}, {"text": f"{LONG}no {LONG}"}),
    ],
)
def test_a_different_value_is_not(check, case, row):
    outcome = check([case], [row])
    assert (outcome.code, outcome.json["status"], outcome.json["leaked"]) == (0, "clean", [])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", TABLE),
        ("t.csv", b"\xef\xbb\xbf" + TABLE.replace(",", ";").replace(".", ",").replace("\n", "\r\n").encode()),
        ("t.tsv", TABLE.replace(",", "\t").upper()),
        ("t.csv.gz", gzip.compress(TABLE.encode())),
        ("t.json", json.dumps([{"income": 1, "age": 1, "region": "x"}, {"input": LOANS[1]}])),
        ("t.jsonl", [{"input": {"features": {"income": 1, "age": 1, "region": "x"}}}, LOANS[1]["features"]]),
    ],
)
def test_flat_rows_match_nested_cases(check, name, content):
    result = check(LOANS, content, name=name).json
    assert (result["leaked"], result["near"], result["cases"], result["training_rows"]) == (["c1"], [], 3, 2)


def test_csv_cells_match_the_values_that_they_spell(check):
    case = {"flag": True, "code": "00123", "gap": None, "tags": [1, "b"], "n": 2}
    table = 'flag,code,gap,tags,n\nFalse,1,x,[],inf\nTRUE,00123,NA,"[1, ""B""]",2.0\n'
    assert check([case, case | {"code": "124"}], table, name="t.csv").json["leaked"] == ["c0"]


def test_parquet_with_structs_and_float32(check, project):
    kind = pyarrow.struct([("a", pyarrow.float32()), ("v", pyarrow.list_(pyarrow.int8()))])
    rows = [None, *({"a": n / 10, "v": [n]} for n in range(100))]
    pyarrow.parquet.write_table(pyarrow.table({"input": pyarrow.array(rows, kind)}), project.root / "t.parquet")
    cases = [{"a": 0.7, "v": [7]}, {"a": 0.7, "v": [8]}]
    assert check(cases, None, name="t.parquet").json["leaked"] == ["c0"]


def test_every_block_of_every_file_in_a_folder_is_read(check, project):
    project.write("shards/a.jsonl", [{"n": n, "pad": "x" * 100} for n in range(6000)])
    project.write("shards/b.csv", "n\n" + "".join(f"{n}\n" for n in range(6000, 60_000)))
    project.write("more.jsonl", [{"n": -5}])
    cases = [{"n": n} for n in (0, 5999, 59_999, 60_000, -5, 0)]
    result = check(cases, None, "--training", "more.jsonl", name="shards").json
    assert (result["leaked"], result["training_rows"]) == (["c0", "c1", "c2", "c5", "c4"], 60_001)


def test_round(check):
    cases, rows = [{"a": 1.234, "v": [0.501]}], [{"a": 1.2341, "v": [0.499]}]
    assert [check(cases, rows, *flags).code for flags in ([], ["--round", 3], ["--round", 2])] == [0, 0, 3]


@pytest.mark.parametrize(
    ("field", "row"),
    [
        ("ask.text", {"text": "hi"}),
        ("input.ask.text", {"text": "hi"}),
        ("text", {"text": "hi"}),
        ("ask", {"text": "hi"}),
        ("text=prompt", {"prompt": "hi", "text": "other"}),
        ("text=messages.-2.content", {"messages": [{"content": "hi"}, {"content": "hello"}]}),
    ],
)
def test_field_names_what_is_compared(check, field, row):
    assert check([{"ask": {"text": "Hi"}, "request": 1}], [row | {"request": 2}], "--field", field).code == 3


def test_field_names_the_column_for_an_input_without_keys(check):
    assert check(["Hi"], "text,label\nhi,a\n", "--field", "text", name="t.csv").code == 3


def test_an_optional_field_is_part_of_the_input(check):
    cases = [{"q": "a"}, {"q": "b", "hint": "x"}, {"q": "c", "hint": "x"}, {"q": "d", "rare": 1}]
    rows = [{"input": value} for value in ({"q": "b"}, {"q": "c", "hint": "x"}, {"q": "a"}, {"q": "d"})]
    assert check(cases, rows).json["leaked"] == ["c0", "c2"]


def test_mappings_whose_keys_are_data(check):
    cases = [{"counts": {f"word{n}": 1, "the": 2}} for n in range(300)]
    assert check(cases, [{"counts": {"the": 2, "word7": 1}}, {"counts": {"the": 2}}]).json["leaked"] == ["c7"]


def test_blank_cases_and_rows_without_the_fields_are_counted(check):
    result = check([{"text": " "}, {"text": "a"}], [{"text": ""}, {"note": 1}, {"text": "b"}]).json
    assert (result["status"], result["empty_cases"], result["files"][0]["skipped_rows"]) == ("clean", 1, 1)


@pytest.mark.parametrize(
    ("cases", "name", "training", "flags", "words"),
    [
        (LOANS, "t.jsonl", "", [], "no training rows"),
        (LOANS, "t.csv", "income,age,region\n", [], "no training rows"),
        (LOANS, "t.jsonl", [{"other": 1}], [], "no training row has `features.income`"),
        (LOANS, "t.csv", "incomes,age,region\n1,2,x\n", [], "--field features.income=incomes"),
        (LOANS, "t.csv", "income,age,region\n1,2,3\n", [], "holds numbers here, but text in the suite"),
        (LOANS, "t.jsonl", [{"income": 40.5, "age": 30, "region": ""}], [], "blank in every row"),
        (LOANS, "t.csv", TABLE.replace("41.5", "$41.50"), [], "t.csv:3"),
        ([{"day": "2026-01-02"}], "t.csv", "day\n02/01/2026\n", [], "holds text here, but dates in the suite"),
        (LOANS, "t.csv", TABLE.replace("West", "Süd").encode("cp1252"), [], "--encoding"),
        (LOANS, "t.jsonl", json.dumps(LOANS[0]) + "\n{oops\n", [], "t.jsonl:2"),
        (LOANS, "t.jsonl.gz", gzip.compress(json.dumps(LOANS[0]).encode())[:-9], [], "cannot read"),
        (LOANS, "t.parquet", "not parquet", [], "invalid Parquet"),
        (LOANS, "t.txt", "x", [], "cannot tell the format"),
        (LOANS, "absent.csv", None, [], "no such file"),
        (LOANS, "suite.jsonl", None, [], "the suite itself"),
        (LOANS, "t.csv", TABLE, ["--field", "incme"], "did you mean `income`"),
        (LOANS, "t.csv", TABLE, ["--round", 16], "--round"),
        (LOANS, "t.csv", TABLE, ["--tolerance", 0.1], "add --near"),
        (LOANS, "t.csv", TABLE, ["--near", "--tolerance", "nan"], "--tolerance"),
        ([{"ask": "a"}], "t.jsonl", [{"instruction": "a", "input": "b"}], [], "no training row has `ask`"),
        ([{"v": 1}], "t.jsonl", [{"a": {"v": 1}, "b": {"v": 2}}], [], "could be any of"),
        ([{"x": {"v": 1}, "y": {"v": 2}}], "t.jsonl", [{"v": 1}], [], "no training row has"),
        ([{"a": 1}, {"b": 1}], "t.jsonl", [{"a": 2}], [], "1 case could not be compared (`c1`)"),
        ([{"a": 1}, {"b": 1}], "t.jsonl", [{"a": 2}], ["--field", "a"], "`c1` cannot be compared"),
        ([{"a": None}, {}], "t.jsonl", [{"a": 2}], [], "nothing can be compared"),
    ],
)
def test_what_cannot_be_compared_is_never_clean(check, project, cases, name, training, flags, words):
    outcome = check(cases, training, "--record", *flags, name=name)
    assert outcome.code == 2
    assert words in outcome.err
    assert not (project.root / ".oloproof").exists()


def test_each_case_needs_only_one_file_that_can_compare_it(check, project):
    project.write("b.jsonl", [{"b": 1}])
    assert check([{"a": 1}, {"b": 1}], [{"a": 2}], "--training", "b.jsonl").json["leaked"] == ["c1"]


@given(st.lists(st.recursive(st.none() | st.booleans() | st.integers() | st.floats() | st.text(), st.lists)), st.data())
def test_whole_columns_take_the_same_form_as_single_values(values, data):
    form = Form(data.draw(st.none() | st.integers(0, 15)))
    assert list(form.column(values)) == [form.value(value) for value in values]


SAVINGS = {
    "t.jsonl": lambda table, path: table.to_json(path, orient="records", lines=True, date_format="iso"),
    "t.xlsx": lambda table, path: table.to_excel(path, index=False),
    "t.csv": lambda table, path: table.astype(dict.fromkeys("abc", "float32")).to_csv(path, sep=";", decimal=","),
    "t.parquet": lambda table, path: table.astype(dict.fromkeys("abc", "float32")).to_parquet(path),
}


@pytest.mark.parametrize("name", SAVINGS)
@pytest.mark.parametrize("lossy", ["suite", "training"])
def test_what_saving_loses_hides_no_copy(project, name, lossy):
    draws = np.random.default_rng(0)
    table = pd.DataFrame(draws.normal(size=(400, 3)) * [1e-5, 1, 1e6], columns=list("abc"))
    table = table.assign(day=pd.date_range("2026-01-01", periods=400), vip=table["b"] > 0, label=1)
    # The last rows are their neighbours' but for one real difference.
    training = pd.concat([table[100:300], table[300:].assign(b=table["b"] * 1.00001)])
    sides = {"suite": table.assign(counter=range(400)), "training": training.assign(counter=range(300))}
    for side, rows in sides.items():
        SAVINGS[name](rows, project.root / name) if side == lossy else rows.to_csv(project.root / "whole.csv")
    suite, training = (name if side == lossy else "whole.csv" for side in sides)
    project.write("oloproof.yaml", {"dataset": {"path": suite, "expected": "label"}})
    result = project.cli("leakage", "check", "--training", training, "--json").json
    assert (result["leaked"], result["identifiers"]) == ([f"row-{n}" for n in range(101, 301)], ["counter"])


def test_a_folders_name_is_a_column(check, project):
    project.write("data/region=north%20east/a.csv", "income,age\n41.5,31\n")
    project.write("data/region=west/a.csv", "income,age\n40.5,30\n")
    assert check(LOANS, None, name="data").json["leaked"] == ["c1"]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("b.arrow", "ARROW1", "`b.arrow` may hold data"),
        ("b.csv.dvc", "outs: []", "dvc pull"),
        ("b.csv", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("b.jsonl.zst", zstandard.compress(b'{"n": 2}\n' * 9)[:-4], "cannot read"),
        ("b.jsonl", None, "broken link"),
    ],
)
def test_a_file_that_was_not_read_is_never_clean(check, project, name, content, words):
    for each, text in {"a.csv": "n\n1\n", "a.csv.dvc": "outs: []", "README.md": "# Data", "_SUCCESS": ""}.items():
        project.write(f"data/{each}", text)
    assert check([{"n": 2}], None, name="data").code == 0
    project.write(f"data/{name}", content) if content else (project.root / "data" / name).symlink_to("gone")
    refused = check([{"n": 2}], None, name="data")
    assert refused.code == 2 and words in refused.err
    assert check([{"n": 2}], None, "--ignore", "b.*", name="data").code == 0


def test_compressed_shards_and_linked_folders_are_read(check, project):
    project.write("data/a.jsonl.zst", zstandard.compress(b'{"n": 0}\n') + zstandard.compress(b'{"n": 1}\n'))
    project.write("elsewhere/b.jsonl", [{"n": 2}])
    (project.root / "data/more").symlink_to(project.root / "elsewhere")
    assert check([{"n": n} for n in (1, 2, 3)], None, name="data").json["leaked"] == ["c0", "c1"]
