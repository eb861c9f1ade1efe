import hashlib
import random
import shutil

import pytest
import zstandard

from support.project import ECHO, Project, cases
from support.waiting import wait_for


def run_ids(project, *flags):
    return {run["run_id"] for run in project.cli("runs", "--json", *flags).json["runs"]}


def test_files_are_named_by_their_bytes_and_shared_between_runs(project):
    project.setup().cli("run")
    first = project.snapshot(".oloproof")
    project.cli("run")
    both = project.snapshot(".oloproof")
    assert (len(both) - len(first), first.items() <= both.items()) == (1, True)
    assert all(hashlib.sha256(data).hexdigest() in name for name, data in both.items() if "format" not in name)


def test_verify_finds_a_flipped_bit_in_any_file_and_any_missing_object(project):
    project.setup().cli("run")
    assert project.cli("store", "verify").code == 0
    generator = random.Random(0)
    for name, data in project.snapshot(".oloproof").items():
        for position in {0, len(data) - 1, generator.randrange(len(data))}:
            project.write(name, data[:position] + bytes([data[position] ^ 1]) + data[position + 1 :])
            outcome = project.cli("store", "verify")
            assert (outcome.code, name in outcome.err) == (2, True)
        if "objects" in name:
            (project.root / name).unlink()
            assert name in project.cli("store", "verify").err
        project.write(name, data)


def test_a_damaged_failing_run_never_lets_an_older_pass_stand_in(project):
    project.setup().cli("run")
    damaged = project.cli("run", "--json").json["run_id"]
    project.write(f".oloproof/records/runs/{damaged}.json", "{}")
    before = project.snapshot(".oloproof")
    assert [project.cli(*command).code for command in (["gate"], ["runs"], ["store", "gc"])] == [2, 2, 2]
    assert project.snapshot(".oloproof") == before


def test_gc_removes_only_what_nothing_refers_to(project):
    project.setup().cli("run")
    kept = project.snapshot(".oloproof")
    project.write("suite.jsonl", cases(60))
    (project.root / f".oloproof/records/runs/{project.cli('run', '--json').json['run_id']}.json").unlink()
    project.write(f".oloproof/objects/00/.{'0' * 64}.0123456789ab.tmp", "x")
    assert project.cli("store", "gc", "--dry-run", "--json").json["objects"] > 1
    assert project.snapshot(".oloproof") != kept
    project.cli("store", "gc")
    assert project.snapshot(".oloproof") == kept


@pytest.mark.parametrize("store", [".oloproof", "."])
def test_a_users_files_in_the_store_stay_and_trouble_nothing(project, store):
    project.setup().cli("run", "--store", store)
    names = ".draft.tmp a/.b.0123456789ab.tmp objects/cars/1.png objects/00/a/b pending/my.journal records/notes.txt"
    for name in (*names.split(), "records/2020/a.json", "records/runs/notes.json"):
        project.write(f"{store}/{name}", "mine")
    before = project.snapshot()
    assert [project.cli("store", action, "--store", store).code for action in ("verify", "gc")] == [0, 0]
    assert project.snapshot() == before
    assert project.cli("store", "merge", store, "--store", "copy").code == 0


def test_gc_beside_a_live_run_takes_nothing_from_it(project):
    waiting = "    open('started', 'w')\n    while not os.path.exists('go'): time.sleep(0.01)\n    return"
    project.setup(app="import os, time\n" + ECHO.replace("    return", waiting))
    with project.spawn("run") as run:
        wait_for((project.root / "started").exists)
        outcome = project.cli("store", "gc")
        project.write("go", "")
        assert (outcome.code, run.wait(60)) == (0, 0)
    assert project.cli("store", "verify").code == 0


def test_merge_unites_and_mends(project, tmp_path):
    project.setup().cli("run")
    other = Project(shutil.copytree(project.root, tmp_path / "other"))
    for side, size in ((project, 60), (other, 70)):
        side.write("suite.jsonl", cases(size))
        side.cli("run")
    everything = run_ids(project) | run_ids(other)
    shared = next(n for n in project.snapshot(".oloproof/objects") if n in other.snapshot(".oloproof/objects"))
    project.write(shared, "damaged")
    before = other.snapshot()
    assert (other.cli("store", "merge", project.root).code, other.snapshot()) == (2, before)
    assert project.cli("store", "merge", other.root).code == 0
    assert (run_ids(project), project.cli("store", "verify").code) == (everything, 0)
    assert project.cli("store", "merge", other.root, "--json").json["records"] == 0


def test_a_copy_without_content_verifies_has_a_standing_and_holds_no_case(project):
    project.setup([case | {"input": case["input"] | {"private": "canary"}} for case in cases(50)]).cli("run")
    project.cli("store", "merge", ".oloproof", "--store", "public", "--without-content")
    project.cli("store", "merge", "public", "--store", "again")
    for store in ("public", "again"):
        files = [zstandard.decompress(d) if "objects" in n else d for n, d in project.snapshot(store).items()]
        assert not any(b"canary" in data for data in files)
        assert [project.cli(*command, "--store", store).code for command in (["store", "verify"], ["status"])] == [0, 0]
        assert "no case content" in project.cli("gate", "--store", store).err
        assert "no case content" in project.cli("inspect", "--case", "c0", "--store", store).err


@pytest.mark.parametrize("command", [["run"], ["gate"], ["store", "gc"]])
def test_a_store_of_a_later_format_is_left_alone(project, command):
    project.setup().write(".oloproof/format", "3")
    outcome = project.cli(*command)
    assert (outcome.code, len(project.snapshot(".oloproof"))) == (2, 1)
    assert "upgrade" in outcome.err
