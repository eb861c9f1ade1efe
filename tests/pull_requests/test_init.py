import json
import shlex
from types import SimpleNamespace

import pytest
from ruamel.yaml import YAML

from pull_requests.repositories import Repo
from support.installing import CHECKOUT
from support.project import cases

FLAT = "size,{0}\n" + "".join(f"{n},{'big' if n > 30 else 'small'}\n" for n in range(60))
BY_SIZE = "'big' if row['size'] > 30 else 'small'"


def start(project, name, data, returns, *flags):
    project.write(name, data)
    project.write("models/mine.py", f"def predict(row):\n    return {returns}\n")
    return project.cli("init", "--system", "models.mine:predict", "--dataset", name, *flags)


def next_command(outcome):
    assert outcome.code == 0, outcome.err
    return outcome.out.splitlines()[-1].strip()


@pytest.mark.parametrize(
    ("name", "data", "returns", "flags"),
    [
        ("a: b.csv", FLAT.format("Label"), BY_SIZE, []),
        ("test.csv", FLAT.format("label"), f"{{'prediction': {BY_SIZE}, 'score': 1}}", []),
        ("test.csv", FLAT.format("is: big"), BY_SIZE, ["--expected", "is: big"]),
        ("test.jsonl", cases(50), "{'label': row['say'], 'score': 1}", []),
        ("test.jsonl", cases(50), "row['say']", []),
        ("test.jsonl", [{"input": n, "expected": n % 2} for n in range(50)], "{'label': row % 2}", []),
        ("test.jsonl", [{"input": n, "expected": {"a": n, "b": 1}} for n in range(50)], "{'b': 1, 'a': row}", []),
        ("test.jsonl", [{"x": n, "target": n * 1.5} for n in range(200)], "row['x'] * 1.5 + 0.1", []),
    ],
)
def test_a_project_around_a_good_model_passes_as_it_is(project, name, data, returns, flags):
    assert next_command(start(project, name, data, returns, *flags)) == "oloproof run"
    outcome = project.cli("run", "--json")
    assert (outcome.code, outcome.decision["cases"]["missing"]) == (0, 0), outcome.out


def test_one_failing_case_and_an_older_editor_schema_stop_nothing(project):
    schema = project.write("schema/release.schema.json", "{}")
    assert start(project, "test.csv", FLAT.format("label"), f"1 / row['size'] and ({BY_SIZE})").code == 0
    assert schema.read_text() == "{}"


def test_a_project_around_a_bad_model_fails(project):
    start(project, "test.csv", FLAT.format("label"), "'big'")
    assert project.cli("run").code == 3
    project.write("models/mine.py", "def predict(row):\n    return 'small' if row['size'] > 30 else 'big'\n")
    assert project.cli("run").code == 1


@pytest.mark.parametrize(
    ("data", "returns", "advice"),
    [
        (FLAT.format("verdict"), BY_SIZE, "--expected COLUMN"),
        (FLAT.format("label"), "row['weight']", "KeyError"),
        (FLAT.format("label"), "1", "cannot equal"),
        (FLAT.format("label"), "{'a': 1, 'b': 2}", "under the key `label`"),
        (FLAT.format("label"), "(", "SyntaxError"),
        ("", BY_SIZE, "no cases"),
    ],
)
def test_what_cannot_work_is_explained_and_nothing_is_written(project, data, returns, advice):
    outcome = start(project, "test.csv", data, returns)
    assert outcome.code == 2
    assert advice in outcome.err
    assert sorted(path.name for path in project.root.iterdir()) == ["models", "test.csv"]


@pytest.mark.parametrize("flags", [["--system", "a:b"], ["--dataset", "a.csv"], ["--include-content"]])
def test_a_flag_without_its_partner_is_refused(project, flags):
    assert project.cli("init", *flags).code == 2
    assert project.snapshot() == {}


def test_the_last_line_is_a_command_that_works(project):
    folder, _, command = next_command(project.cli("init", "my project")).partition(" && oloproof ")
    assert Repo(project.root / shlex.split(folder)[1]).cli(*shlex.split(command)).code == 0


def source_in(repo):
    action = YAML(typ="safe").load(repo.root / ".github/actions/oloproof/action.yml")
    return action["runs"]["steps"][-1]["env"]["OLOPROOF_SOURCE"]


def installed_from(monkeypatch, origin):
    note = SimpleNamespace(read_text=lambda name: origin and json.dumps(origin))
    monkeypatch.setattr("oloproof.ci.install_source.distribution", lambda name: note)


GIT = {"vcs_info": {"vcs": "git", "commit_id": "abc123"}}


@pytest.mark.parametrize(
    ("origin", "source", "warns"),
    [
        ({"url": "https://h.invalid/o/r", **GIT}, "git+https://h.invalid/o/r@abc123", False),
        ({"url": "https://me:p@ss@h.invalid/o/r", **GIT}, "git+https://h.invalid/o/r@abc123", True),
        (
            {"url": "ssh://git@h.invalid/r", "subdirectory": "a", **GIT},
            "git+ssh://git@h.invalid/r@abc123#subdirectory=a",
            True,
        ),
        ({"url": "https://h.invalid/o.whl?token=secret", "archive_info": {}}, "https://h.invalid/o.whl", True),
        ({"url": "file:///srv/o.whl", "archive_info": {}}, "/srv/o.whl", True),
    ],
)
def test_workflows_install_from_where_this_copy_came_from(repo, monkeypatch, origin, source, warns):
    installed_from(monkeypatch, origin)
    outcome = repo.cli("init", "--ci", "github")
    assert (source_in(repo), "warning" in outcome.err) == (source, warns)


def test_a_local_clone_stands_for_its_origin(repo, monkeypatch, tmp_path):
    clone = Repo(tmp_path / "clone")
    clone.write("a", "a")
    clone.git("init")
    clone.commit().git("remote", "add", "origin", "https://token@h.invalid/o/r.git")
    installed_from(monkeypatch, {"url": clone.root.as_uri(), "dir_info": {}})
    repo.cli("init", "--ci", "github")
    assert source_in(repo) == f"git+https://h.invalid/o/r.git@{clone.git('rev-parse', 'HEAD')}"


@pytest.mark.parametrize("source", [None, "oloproof", "oloproof-gate==1", "git+https://me:hunter2@h.invalid/r"])
def test_an_unknown_source_a_package_name_or_a_password_is_refused(project, monkeypatch, source):
    installed_from(monkeypatch, None)
    outcome = project.cli("init", "--ci", "github", *(["--install-from", source] if source else []))
    assert (outcome.code, project.snapshot()) == (2, {})
    assert "hunter2" not in outcome.err


def test_workflows_join_an_existing_project_and_replace_nothing(repo):
    repo.setup().write("vendor/oloproof.whl", b"")
    repo.git("switch", "--create", "trunk")
    before, command = repo.commit().snapshot(), ["init", "--ci", "github", "--install-from", "vendor/oloproof.whl"]
    assert next_command(repo.cli(*command)).startswith("git add .github")
    assert {name.partition("/")[0] for name, _ in repo.snapshot().items() - before.items()} == {".github"}
    assert source_in(repo) == "./vendor/oloproof.whl"
    assert YAML(typ="safe").load(repo.root / ".github/workflows/oloproof-main.yml")["on"]["push"] == {
        "branches": ["trunk"]
    }
    edited = repo.write(".github/workflows/oloproof-main.yml", "# mine")
    assert (repo.cli(*command).code, edited.read_text()) == (0, "# mine")


def test_the_pre_commit_hook_validates(project):
    (hook,) = YAML(typ="safe").load(CHECKOUT / ".pre-commit-hooks.yaml")
    arguments = hook["entry"].split()[1:]
    assert hook["pass_filenames"] is False
    assert project.setup().cli(*arguments).code == 0
    (project.root / "suite.jsonl").unlink()
    assert project.cli(*arguments).code == 2


def test_checks_that_rest_on_the_local_store_are_pointed_out(repo):
    rule = {"id": "recipe", "criterion": "correct", "min": 0.8}
    repo.setup(policy={"leakage": "required"})
    repo.write("seeds.yaml", {"seeds": {"recipe": "r", "checkpoints": {"a": "latest"}, "rule": rule}})
    outcome = repo.cli("init", "--ci", "github", "--install-from", "git+https://h.invalid/r")
    assert "requires a leakage check" in outcome.err
    assert "leave out seeds.yaml" in outcome.err
    assert repo.commit().cli("ci", "gate").out.count("### ") == 1
