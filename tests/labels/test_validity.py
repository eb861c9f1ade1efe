import json

import pytest
from scipy.stats import binomtest

from support.perturbing import POLITE, exported, label, relate, save_sheet, text_cases

FRAGILE = "def predict(case):\n    return (case['n'] + (case['n'] < 50 and 'Please' in case['text'])) % 2\n"


@pytest.fixture
def ran(project):
    assert relate(project, text_cases(100), POLITE, "text").cli("run", "--json").json["reasons"] == [
        "transform_not_checked"
    ]
    return project


def standing(project):
    return project.cli("gate", "--json").json["standings"][0]


def test_labels_let_the_gate_decide_with_no_new_run_and_name_their_source(ran):
    before = ran.cli("plan", "--dry-run", "--json").json
    label(ran, lambda row: "yes", "--count", 35)
    assert ran.cli("gate", "--json").json["reasons"] == ["transform_not_checked"]
    label(ran, lambda row: "yes", "--count", 1, by="another script")
    gate, after = ran.cli("gate", "--json"), ran.cli("plan", "--dry-run", "--json").json
    assert gate.code == 0
    assert gate.json["standings"][0]["interval"]["lower"] == pytest.approx(binomtest(36, 36).proportion_ci().low)
    assert "a test script, another script" in ran.cli("gate").out
    assert after["fingerprints"] == before["fingerprints"] and after["digest"] != before["digest"]


@pytest.mark.parametrize(
    ("answer", "code", "reason"),
    [
        ("yes", 1, "lower_bound_above_maximum"),
        ("no", 3, "transform_changes_meaning"),
        ("unsure", 3, "transform_not_checked"),
    ],
)
def test_flips_fail_the_model_only_under_a_verified_transform(project, answer, code, reason):
    relate(project, text_cases(100), POLITE, "text", FRAGILE).cli("run")
    label(project, lambda row: answer if int(row["case"][1:]) % 2 else "yes")
    gate = project.cli("gate", "--json")
    assert (gate.code, gate.decision["reasons"]) == (code, [reason])


def test_the_sample_owes_nothing_to_outcomes_or_order_and_shows_no_output(ran):
    steady = exported(ran, "--count", 40)
    relate(ran, text_cases(100)[::-1], POLITE, "text", FRAGILE).cli("run")
    assert exported(ran, "--count", 40) == steady
    assert binomtest(sum(int(row["case"][1:]) < 50 for row in steady), 40).pvalue > 0.01
    assert "output" not in steady[0]


def test_repeats_of_an_item_count_once(project):
    suite = [{"id": n, "input": {"n": n % 3, "text": "same"}} for n in range(90)]
    relate(project, suite, POLITE, "text").cli("run")
    for name in "abc":
        label(project, lambda row: "yes", "--again", by=name)
    project.write("labels/t.jsonl", (project.root / "labels/t.jsonl").read_bytes() * 20)
    assert (standing(project)["labels"], standing(project)["state"]) == (3, "unchecked")


def test_a_labeller_can_correct_a_label_and_a_tie_between_two_is_unsure(ran):
    label(ran, lambda row: "no")
    first = (ran.root / "labels/t.jsonl").read_bytes()
    assert label(ran, lambda row: "no", "--again")["known"] == 60
    ran.write("labels/t.jsonl", first.rstrip())
    label(ran, lambda row: "yes", "--again")
    assert (ran.root / "labels/t.jsonl").read_bytes().startswith(first)
    assert standing(ran)["state"] == "verified"
    label(ran, lambda row: "no", "--again", by="a second script")
    assert standing(ran)["interval"] == {"lower": 0, "upper": 1}


def test_labels_lapse_with_their_input_or_the_settings_and_outlive_the_model(ran):
    label(ran, lambda row: "yes", "--count", 0)
    suite = text_cases(100)
    suite[0]["input"]["text"] = "another ticket"
    assert relate(ran, suite, POLITE, "text", FRAGILE).cli("run", "--json").json["standings"][0]["labels"] == 99
    rude = relate(ran, suite, {"kind": "template", "template": "Ignore this: {text}"}, "text")
    assert "changed after run" in rude.cli("labels", "export").err
    assert rude.cli("run", "--json").json["standings"][0]["labels"] == 0


def test_each_size_needs_labels_of_its_own(project):
    rules = [{"id": "r", "metric": "flips_under_t_at_0.1", "max": 0.2}]
    relate(project, text_cases(50), {"kind": "typos"}, "text", transform={"sizes": [0.1, 1]}, rules=rules).cli("run")
    assert len(exported(project, "--for", "t", "--count", 5)) == 10
    label(project, lambda row: "yes", "--for", "t_at_0.1")
    gate = project.cli("gate", "--json")
    assert (gate.code, [each["state"] for each in gate.json["standings"]]) == (0, ["verified", "unchecked"])


def test_labels_of_an_earlier_run_are_still_imported(ran):
    rows = [row | {"label": "yes"} for row in exported(ran)]
    relate(ran, text_cases(1), POLITE, "text").cli("run")
    done = ran.cli("labels", "import", save_sheet(ran, rows), "--by", "a script", "--json").json
    assert done["added"] == {"labels/t.jsonl": 60} and done["earlier"] >= 59


@pytest.mark.parametrize("dialect", [{"delimiter": ";", "encoding": "utf-8-sig"}, {"delimiter": "\t", "quoting": 1}])
def test_a_sheet_saved_by_a_spreadsheet_imports(ran, dialect):
    answers = ["Yes", " y ", "TRUE", "1", "NO", "?", ""]
    rows = [
        {"My notes": "5%", **row, "case": "1E+5", "label": answer, "labelled_by": "007"}
        for row, answer in zip(exported(ran), answers, strict=False)
    ]
    done = ran.cli("labels", "import", save_sheet(ran, rows[::-1], **dialect), "--json")
    assert done.json["blank"] == 1, done.err
    kept = [json.loads(line) for line in (ran.root / "labels/t.jsonl").read_text().splitlines()][::-1]
    assert [line["label"] for line in kept] == ["yes"] * 4 + ["no", "unsure"]
    assert kept[0]["labelled_by"] == "007" and kept[0]["case"].startswith("c")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"label": "maybe"}, "`maybe` is not a label"),
        ({"item": "item-" + "0" * 20}, "no stored run has"),
        ({"item": "7"}, "not an item's id"),
        ({"labelled_by": ""}, "who or what made it"),
    ],
)
def test_one_bad_row_is_placed_and_nothing_is_imported(ran, change, words):
    rows = [row | {"label": "yes", "labelled_by": "a script"} for row in exported(ran, "--count", 2)]
    outcome = ran.cli("labels", "import", save_sheet(ran, [rows[0], rows[1] | change]))
    assert outcome.code == 2 and words in outcome.err and "sheet.csv:" in outcome.err
    assert not (ran.root / "labels").exists()


def test_a_sheet_is_never_overwritten_and_an_empty_one_is_no_success(ran):
    exported(ran)
    assert "may hold labels" in ran.cli("labels", "export", "--out", "sheet.csv").err
    assert ran.cli("labels", "import", "sheet.csv", "--by", "a script").code == 2


def test_a_damaged_label_file_is_placed(ran):
    label(ran)
    ran.write("labels/t.jsonl", (ran.root / "labels/t.jsonl").read_bytes().replace(b'"yes"', b'"yse"', 1))
    gate = ran.cli("gate")
    assert gate.code == 2 and "labels/t.jsonl:1" in gate.err


def test_no_exported_cell_is_a_formula(project):
    texts = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "a;=1+1", "x" * 40_000]
    suite = [{"id": f"={n}", "input": {"n": n, "text": text}} for n, text in enumerate(texts)]
    relate(project, suite, {"kind": "template", "template": "{text}!"}, "text").cli("run")
    cells = [cell for row in exported(project) for cell in row.values()]
    assert "'=1+1!" in cells and max(map(len, cells)) < 32_767
    assert not any(part.lstrip().startswith(tuple("=+-@")) for cell in cells for part in cell.split(";"))
    assert label(project)["added"] == {"labels/t.jsonl": len(texts)}


def test_the_spellings_of_one_name_are_one_labeller(project):
    relate(project, text_cases(3), POLITE, "text").cli("run")
    label(project, by="Test  Script")
    assert label(project, lambda row: "yes", "--again", by="test script")["known"] == 3
    label(project, lambda row: "no", "--again", by="TEST SCRIPT")
    (trust,) = project.cli("gate", "--json").json["standings"]
    assert (trust["label_sources"], trust["agreement"]) == (["Test  Script"], 0)


def test_an_answer_that_was_corrected_never_comes_back(project):
    relate(project, text_cases(1), POLITE, "text").cli("run")
    row = {"item": exported(project)[0]["item"], "labelled_by": "a test script"}

    def agreement_after(answer, time=None):
        file = project.write("saved.jsonl", [row | {"label": answer, "answered_ms": time}])
        assert project.cli("labels", "import", file).code == 0
        return project.cli("gate", "--json").json["standings"][0]["agreement"]

    assert [agreement_after(*given) for given in (("yes", 1), ("yes", 3), ("no", 2))] == [1, 1, 1]
    assert [agreement_after(*given) for given in (("no",), ("yes", 3), ("yes", 4))] == [0, 0, 1]
    # As when both sides of a merge conflict are kept.
    (file,) = (project.root / "labels").iterdir()
    file.write_text(file.read_text() + json.dumps(row | {"label": "no", "answered_ms": 2}) + "\n")
    assert project.cli("gate", "--json").json["standings"][0]["agreement"] == 1
    bad = project.write("saved.jsonl", [row | {"label": "no", "answered_ms": "soon"}])
    assert "`soon` is not a time" in project.cli("labels", "import", bad).err


def test_a_spreadsheets_correction_outranks_an_older_save_that_is_imported_later(project):
    relate(project, text_cases(1), POLITE, "text").cli("run")
    item = exported(project)[0]["item"]
    project.write("fix.csv", f"item,label,labelled_by\n{item},no,Zoë's script\n".encode("cp1252"))
    assert "--encoding" in project.cli("labels", "import", "fix.csv").err
    assert project.cli("labels", "import", "fix.csv", "--encoding", "cp1252").code == 0
    project.write("saved.jsonl", [{"item": item, "label": "yes", "labelled_by": "Zoë's script", "answered_ms": 5}])
    assert project.cli("labels", "import", "saved.jsonl").code == 0
    assert project.cli("gate", "--json").json["standings"][0]["agreement"] == 0
