"""Finding and reading the base, in the states that real repositories are in."""

import hashlib
import shutil

import pytest

from pull_requests.repositories import Repo, git
from support.project import cases

LOWERED = {"rules.accurate.min": "weakens"}
REMOVED = {"cases.removed": "weakens"}


def lower(repo):
    repo.edit("release.yaml", "rules.0.min", 0.5)
    return repo


def clone(repo, tmp_path, *options):
    git(tmp_path, "clone", *options, f"file://{repo.root}", "clone")
    return Repo(tmp_path / "clone")


def test_it_writes_nothing_to_the_work_tree_or_the_repository(repo):
    lower(repo.setup().commit())
    (repo.root / "app.py").touch()
    before = repo.snapshot()
    assert repo.effects() == LOWERED
    assert repo.snapshot() == before


def test_what_main_gained_since_the_branch_left_it_is_no_change(repo):
    repo.setup().commit().git("branch", "work")
    repo.edit("release.yaml", "rules.0.min", 0.9)
    repo.commit().git("switch", "work")
    assert repo.diff()["changes"] == []


def test_fail_on_weakening_exits_4_and_needs_a_base(repo):
    lower(repo.setup().commit())
    outcome = repo.cli("plan", "--dry-run", "--base", "main", "--fail-on-weakening", "--json")
    assert outcome.code == outcome.json["exit_code"] == 4
    assert repo.cli("plan", "--dry-run", "--fail-on-weakening").code == 2
    assert repo.cli("plan", "--dry-run", "--base", "").code == 2


@pytest.mark.parametrize(("ref", "advice"), [("mian", "did you mean `main`"), ("--output=x", "git fetch")])
def test_a_bad_ref_says_what_to_do(repo, ref, advice):
    outcome = repo.setup().commit().cli("plan", "--dry-run", f"--base={ref}")
    assert outcome.code == 2
    assert advice in outcome.err


def test_a_folder_outside_git_says_what_to_do(project):
    outcome = project.setup().cli("plan", "--dry-run", "--base", "main")
    assert outcome.code == 2
    assert "git init" in outcome.err


def test_a_shallow_clone_says_how_to_deepen_it(repo, tmp_path):
    repo.setup().commit().git("switch", "--create", "work")
    shallow = clone(lower(repo).commit(), tmp_path, "--depth=1")
    for _ in range(2):
        outcome = shallow.cli("plan", "--dry-run", "--base", "origin/main")
        assert outcome.code == 2
        assert "fetch-depth: 0" in outcome.err
        shallow.git("fetch", "--depth=1", "origin", "main:refs/remotes/origin/main")
    shallow.git("fetch", "--unshallow")
    assert shallow.effects(base="origin/main") == LOWERED


def test_a_partial_clone_is_not_made_to_fetch(repo, tmp_path):
    lower(repo.setup().commit()).commit().git("config", "uploadpack.allowFilter", "true")
    partial = clone(repo, tmp_path, "--filter=blob:none")
    before = partial.snapshot()
    outcome = partial.cli("plan", "--dry-run", "--base", "HEAD~")
    assert outcome.code == 2
    assert "partial clone" in outcome.err
    assert partial.snapshot() == before


@pytest.mark.parametrize("added", [False, True])
def test_a_first_pull_request_shows_all_as_new(repo, added):
    repo.commit().setup().write("drift.yaml", {"probes": [{"id": "tone", "prompt": "Hello"}]})
    if added:
        repo.git("add", ".")
    effects = repo.effects()
    assert effects.keys() >= {"rules.accurate", "cases.added", "system", "evaluators.correct", "probes.tone"}
    assert "weakens" not in effects.values()
    assert "all is new" in repo.diff()["base"]["notes"][0]


def test_an_invalid_base_weakens_and_still_shows_what_it_can(repo):
    repo.setup(cases(60), sliecs=[]).commit()
    lower(repo.setup(cases(50)))
    assert repo.effects() == {"base.run": "weakens", **LOWERED, **REMOVED}
    notes = repo.diff()["base"]["notes"]
    assert notes[0].startswith("At main, oloproof.yaml:")
    assert "git diff" in notes[1]


def test_one_invalid_spec_at_the_base_hides_no_other(repo):
    repo.setup().write("drift.yaml", "probes: [")
    lower(repo.commit()).write("drift.yaml", {"probes": [{"id": "tone", "prompt": "Hello"}]})
    assert {p: e for p, e in repo.effects().items() if e == "weakens"} == {"base.drift": "weakens", **LOWERED}


def test_moving_the_project_or_its_policy_hides_nothing(repo):
    repo.setup().commit()
    moved = Repo(repo.root / "evals")
    moved.root.mkdir()
    repo.git("mv", "oloproof.yaml", "release.yaml", "app.py", "suite.jsonl", "evals")
    assert lower(moved).effects() == LOWERED
    moved.git("mv", "release.yaml", "lax.yaml")
    assert moved.effects("--policy", "lax.yaml") == LOWERED


def test_a_new_policy_is_compared_with_the_usual_one(repo):
    repo.setup().commit().write("lax.yaml", {"rules": [{"id": "accurate", "metric": "correct", "min": 0.5}]})
    assert repo.effects("--policy", "lax.yaml") == LOWERED


def test_a_project_in_a_subfolder_may_reach_outside_it(repo, tmp_path):
    inner = Repo(repo.root / "a b" / "évals")
    outside = Repo(tmp_path).write("outside.jsonl", [{"n": -1, "say": "z"}])
    inner.setup(dataset="../../data/suite.jsonl", leakage={"training": [str(outside), "../../../outside.jsonl"]})
    repo.write("data/suite.jsonl", cases(60))
    repo.commit()
    assert inner.diff()["changes"] == []
    repo.write("data/suite.jsonl", cases(50))
    assert inner.effects() == repo.effects("--config", "a b/évals/oloproof.yaml") == REMOVED


def test_files_that_git_does_not_hold_are_no_change_and_are_named(repo):
    repo.setup(system={"config": {"checkpoint": "models/a.npz"}, "code_paths": ["models"]})
    repo.write(".gitignore", "*.npz\nsuite.jsonl\n")
    repo.write("models/deep/b.npz", b"b")
    repo.write("models/.notes", "old")
    repo.commit().write("models/a.npz", b"a")
    repo.write("models/.notes", "new")
    assert lower(repo).effects() == LOWERED
    assert "`models/a.npz`, `suite.jsonl`" in repo.diff()["base"]["notes"][0]


def test_export_ignore_line_endings_and_assume_unchanged_mislead_nothing(repo):
    repo.setup().write(".gitattributes", "* export-ignore text eol=crlf\n")
    repo.commit()
    (repo.root / "app.py").unlink()
    repo.git("checkout", "app.py")
    repo.git("update-index", "--assume-unchanged", "release.yaml")
    assert b"\r\n" in (repo.root / "app.py").read_bytes()
    assert lower(repo).effects() == LOWERED


def test_an_unchanged_link_to_a_changed_file_is_followed_within_the_base(repo):
    repo.setup(dataset="links/suite.jsonl").write("real/suite.jsonl", cases(60))
    (repo.root / "links").mkdir()
    (repo.root / "links/suite.jsonl").symlink_to("../real/suite.jsonl")
    repo.commit().write("real/suite.jsonl", cases(50))
    assert repo.effects() == REMOVED


def test_a_file_and_a_folder_may_trade_places(repo):
    repo.setup().write("one", "file")
    repo.write("two/inner", "file")
    repo.commit()
    (repo.root / "one").unlink()
    shutil.rmtree(repo.root / "two")
    repo.write("one/inner", "file")
    repo.write("two", "file")
    assert lower(repo).commit().effects(base="HEAD~") == LOWERED


def test_large_files_are_read_only_if_their_content_is_needed(repo):
    big = cases(20_000)
    repo.setup(big, system={"config": {"checkpoint": "model.bin"}}).write("model.bin", b"1" * 2_000_000)
    repo.commit().write("model.bin", b"2" * 2_000_000)
    repo.write("suite.jsonl", big[1:])
    assert repo.effects() == {**REMOVED, "system.files": "neutral"}


def test_a_suite_in_a_submodule_is_compared(repo, tmp_path):
    data = Repo(tmp_path / "data")
    data.write("suite.jsonl", cases(60))
    data.git("init")
    data.commit()
    repo.setup(dataset="data/suite.jsonl").git(
        "-c", "protocol.file.allow=always", "submodule", "add", data.root, "data"
    )
    repo.commit().write("data/suite.jsonl", cases(50))
    Repo(repo.root / "data").commit()
    assert repo.effects() == REMOVED


def test_a_suite_in_git_lfs_is_read_from_the_local_store_or_asked_for(repo):
    content = repo.setup(cases(60)).write("suite.jsonl", cases(60)).read_bytes()
    digest = hashlib.sha256(content).hexdigest()
    repo.write("suite.jsonl", f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {len(content)}\n")
    repo.commit().write("suite.jsonl", cases(50))
    assert repo.effects() == {"base.run": "weakens"}
    assert "git lfs fetch" in repo.diff()["base"]["notes"][-1]
    repo.write(f".git/lfs/objects/{digest[:2]}/{digest[2:4]}/{digest}", content)
    assert repo.effects() == REMOVED


def test_a_policy_outside_the_repository_is_the_same_on_both_sides(repo, tmp_path):
    policy = Repo(tmp_path).write("shared.yaml", {"rules": [{"id": "ours", "metric": "correct", "min": 0.5}]})
    assert repo.setup().commit().diff("--policy", policy)["changes"] == []
