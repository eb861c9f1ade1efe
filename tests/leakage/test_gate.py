import gzip
import json

import pyarrow
import pyarrow.parquet
import pytest

from support.project import cases

CLEAN = [{"n": 1000, "say": "secret-of-the-training-set"}]
LEAKY = [*CLEAN, {"n": 3, "say": "a"}]


@pytest.fixture
def guarded(project):
    project.setup(policy={"leakage": "required"})
    project.write("training.jsonl", CLEAN)
    assert project.cli("run", "--json").json["reasons"] == ["leakage_not_checked"]
    return project


def record(project, *flags, name="training.jsonl"):
    return project.cli("leakage", "check", "--training", name, "--record", *flags)


def gate(project):
    result = project.cli("gate", "--json").json
    return result["exit_code"], result["leakage"]["status"]


def declare(project, **leakage):
    spec = json.loads((project.root / "oloproof.yaml").read_text())
    project.write("oloproof.yaml", spec | {"leakage": leakage})


def test_only_a_recorded_check_opens_the_gate(guarded):
    before = guarded.snapshot()
    assert guarded.cli("leakage", "check", "--training", "training.jsonl").code == 0
    assert guarded.snapshot() == before
    assert gate(guarded) == (3, "unchecked")
    assert record(guarded).code == 0
    assert gate(guarded) == (0, "clean")


def test_a_record_holds_no_content_and_no_absolute_path(guarded):
    guarded.write("training.jsonl", LEAKY)
    record(guarded, name=guarded.root / "training.jsonl")
    [stored] = guarded.snapshot(".oloproof/records/leakage").values()
    assert json.loads(stored)["files"][0]["leaked"] == ["c3"]
    assert b"secret" not in stored and str(guarded.root).encode() not in stored


def test_a_leak_voids_the_evidence_and_never_fails_the_model(project):
    project.setup(cases(5, 45), policy={"leakage": "required"}, leakage={"training": "training.jsonl"})
    project.write("training.jsonl", LEAKY)
    outcome = project.cli("run", "--json")
    assert (outcome.code, outcome.decision["state"]) == (3, "INSUFFICIENT_EVIDENCE")
    assert outcome.json["reasons"] == ["leakage_found"]
    assert "`c3`" in outcome.json["details"][0]


def test_the_latest_record_of_each_file_counts(guarded):
    guarded.write("more.jsonl", LEAKY)
    assert (record(guarded, name="more.jsonl").code, record(guarded).code) == (3, 0)
    assert gate(guarded) == (3, "leaked")
    guarded.write("more.jsonl", CLEAN)
    assert gate(guarded) == (3, "leaked")
    record(guarded, name="more.jsonl")
    assert gate(guarded) == (0, "clean")


def test_a_clean_record_lapses_when_the_file_changes_but_not_when_it_is_absent(guarded):
    record(guarded)
    guarded.write("training.jsonl", LEAKY)
    assert gate(guarded) == (3, "unchecked")
    assert "training.jsonl changed after its leakage check" in guarded.cli("gate").out
    (guarded.root / "training.jsonl").unlink()
    assert gate(guarded) == (0, "clean")


def test_a_check_of_another_suite_does_not_count(guarded):
    record(guarded)
    guarded.write("suite.jsonl", cases(60))
    assert guarded.cli("run", "--json").json["reasons"] == ["leakage_not_checked"]


@pytest.mark.parametrize(
    ("row", "flags"),
    [
        ({"n": 3, "say": "b"}, ["--field", "n"]),
        ({"n": 3.001, "say": "a"}, ["--near"]),
        ({"n": 3.1, "say": "a"}, ["--round", 0]),
    ],
)
def test_only_the_spec_lets_a_narrower_check_overrule_a_leak(guarded, row, flags):
    guarded.write("training.jsonl", [row])
    assert record(guarded, *flags).code == 3
    narrower = record(guarded)
    assert narrower.code == 0
    assert "will not count this suite as clean" in narrower.out
    assert gate(guarded) == (3, "leaked")
    declare(guarded, training="training.jsonl")
    assert guarded.cli("leakage", "check", "--record").code == 0
    assert gate(guarded) == (0, "clean")


def test_a_file_that_the_spec_replaced_stops_counting_once_it_is_gone(guarded):
    guarded.write("old.jsonl", LEAKY)
    record(guarded, name="old.jsonl")
    declare(guarded, training="training.jsonl")
    assert guarded.cli("run").code == 3
    (guarded.root / "old.jsonl").unlink()
    assert guarded.cli("run").code == 0


def test_run_checks_before_it_stores_and_records_a_finding_once(project):
    project.setup(policy={"leakage": "required"}, leakage={"training": ["training.jsonl"]})
    project.write("training.jsonl", '{"n": 1000, "say": "a"}\n[1]\n')
    outcome = project.cli("run")
    assert (outcome.code, "training.jsonl:2" in outcome.err) == (2, True)
    assert not (project.root / ".oloproof").exists()
    project.write("training.jsonl", CLEAN)
    assert [project.cli("run").code, project.cli("run").code] == [0, 0]
    assert len(project.snapshot(".oloproof/records/leakage")) == 1


def test_the_command_needs_no_model_and_takes_its_defaults_from_the_spec(project):
    project.setup(app="import missing_module", leakage={"training": "t.jsonl", "fields": "n"})
    (project.root / "release.yaml").unlink()
    project.write("t.jsonl", [{"n": 4}])
    assert project.cli("leakage", "check", "--json").json["leaked"] == ["c4"]
    declare(project, training=[])
    assert "names no file" in project.cli("leakage", "check").err


@pytest.mark.parametrize("name", ["s.csv", "s.csv.gz", "s.jsonl", "s.json", "s.parquet"])
def test_the_clean_suite_keeps_its_format_and_checks_clean(project, name):
    rows = [{"id": n, "text": f"line\n{n}", "label": "a"} for n in range(4)]
    table = "id,text,label\n" + "".join(f'{n},"line\n{n}",a\n' for n in range(4))
    if name.endswith("parquet"):
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), project.root / name)
    else:
        forms = {"csv": table, "gz": gzip.compress(table.encode()), "jsonl": rows, "json": {"cases": rows}}
        project.write(name, forms[name.rpartition(".")[2]])
    project.write("t.jsonl", [{"text": "line 1"}, {"text": "line 3"}])

    def check(suite, *flags):
        project.write("oloproof.yaml", {"dataset": {"path": suite, "expected": ["label"]}})
        return project.cli("leakage", "check", "--training", "t.jsonl", *flags)

    assert "--write-clean" in check(name).out
    before = project.snapshot()
    assert [check(name, "--write-clean", target).code for target in (name, "t.jsonl", "clean.txt")] == [2, 2, 2]
    assert project.snapshot() == before
    assert check(name, "--write-clean", f"clean-{name}").code == 3
    result = check(f"clean-{name}", "--json").json
    assert (result["status"], result["cases"]) == ("clean", 2)


def leaking(project, share, wrong=6, **policy):
    """The first four cases have leaked: two right and two wrong."""
    suite = cases(100 - wrong, wrong)
    project.setup(
        suite, policy={"leakage": "required", "max_leaked_share": share}, leakage={"training": "t.jsonl"}, **policy
    )
    project.write("t.jsonl", [case["input"] for case in (*suite[:2], *suite[-2:])])
    return project.cli("run", "--json")


def test_a_few_leaked_cases_leave_every_interval_and_the_rest_decide(project):
    assert leaking(project, 0.03).json["reasons"] == ["leakage_found"]
    run = leaking(project, 0.04)
    assert (run.code, run.json["release_action"], run.json["leakage"]["status"]) == (0, "ALLOW", "left_out")
    assert (run.decision["estimate"], run.json["with_leaked"][0]["estimate"]) == (92 / 96, 0.94)
    assert "Without leaked cases" in project.cli("gate").out and project.cli("status").code == 0
    project.write("more.jsonl", [{"n": 50, "say": "a"}])
    record(project, name="more.jsonl")
    assert (project.cli("status").code, gate(project)) == (3, (3, "leaked"))


def test_leaked_cases_still_count_as_failures_and_leave_comparisons(project):
    rules = [
        {"id": "few", "metric": "correct", "kind": "observed_count", "max_failures": 5},
        {"id": "same", "metric": "correct", "kind": "non_inferiority", "margin": 0.1},
    ]
    assert [leaking(project, 0.04, rules=rules).json["decisions"][0]["failures"] for _ in range(2)] == [6, 6]
    project.write("compare.yaml", {"rules": rules[1:]})
    compared = project.cli("compare", "latest", "latest~1", "--policy", "compare.yaml", "--json")
    assert compared.decision["cases"]["observed"] == 96
