"""`init --ci github`, run again."""

import shutil
from pathlib import Path

import pytest

from pull_requests.repositories import Repo

SOURCE = ("--install-from", "git+https://example.invalid/oloproof@v2")
ACTION, MAIN = ".github/actions/oloproof/action.yml", ".github/workflows/oloproof-main.yml"
PUBLISH, PULL_REQUEST = ".github/workflows/oloproof-publish.yml", ".github/workflows/oloproof-pull-request.yml"
HOSTED = {"http": {"url": "${MODEL_URL}", "headers": {"Authorization": "${MODEL_TOKEN}"}}}


def init(repo, *flags):
    return repo.cli("init", "--ci", "github", *flags)


def text(repo, name):
    return (repo.root / name).read_text()


def change(repo, name, old, new):
    assert old in text(repo, name)
    (repo.root / name).write_text(text(repo, name).replace(old, new))


def test_a_new_secret_or_project_needs_no_edit_and_choices_are_remembered(repo):
    init(repo.setup(), *SOURCE, "--include-content", "--pages", "--fail-on-weakening", "--env", "MINE")
    before = repo.snapshot(".github")
    assert "Changed nothing" in init(repo).out
    assert repo.snapshot(".github") == before
    (repo.root / MAIN).write_bytes(before[MAIN].replace(b"\n", b"\r\n"))
    Repo(repo.root / "hosted").setup(system=HOSTED, project="hosted")
    assert "add the secrets MODEL_TOKEN" in init(repo).out
    assert all(f"secrets.{name}" in text(repo, MAIN) for name in ("MODEL_TOKEN", "MINE"))
    assert [text(repo, name).encode() for name in (ACTION, PUBLISH)] == [before[ACTION], before[PUBLISH]]
    assert text(repo, PULL_REQUEST).count("--fail-on-weakening") == 2
    init(repo, "--no-include-content")
    assert "--include-content" not in text(repo, PUBLISH)


def test_an_edited_file_is_kept_and_named_once_it_is_out_of_date(repo):
    init(repo.setup(), *SOURCE)
    change(repo, ACTION, "    # Steps that", "    - {run: make data, shell: bash}\n    # Steps that")
    change(repo, MAIN, "ubuntu-latest", "self-hosted")
    assert init(repo).err == ""
    repo.setup(system=HOSTED)
    for outcome in (init(repo), init(repo)):
        assert (outcome.code, MAIN in outcome.err, ACTION in outcome.err) == (0, True, False)
    assert ("make data" in text(repo, ACTION), "self-hosted" in text(repo, MAIN)) == (True, True)
    assert "MODEL_TOKEN" in text(repo, PULL_REQUEST)


def test_a_choice_that_an_edited_file_would_defeat_is_refused(repo):
    init(repo.setup(), *SOURCE, "--pages")
    change(repo, PUBLISH, "ubuntu-latest", "self-hosted")
    before = repo.snapshot(".github")
    assert (init(repo, "--no-pages").code, repo.snapshot(".github")) == (2, before)


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        (MAIN, "# mine", "would be overwritten"),
        (".github/actions/oloproof/settings.json", "<<<<<<< HEAD", "restore it from git"),
        ("other/oloproof.yaml", "project: other", ".oloproof-skip"),
        ("other/oloproof.yaml", "project: test", "are both the project `test`"),
    ],
)
def test_what_stands_in_the_way_is_explained_and_nothing_is_written(repo, name, content, advice):
    repo.setup().write(name, content)
    before = repo.snapshot()
    outcome = init(repo, *SOURCE)
    assert (outcome.code, repo.snapshot()) == (2, before)
    assert advice in outcome.err


def test_a_value_given_for_a_name_is_refused_and_not_echoed(repo):
    outcome = init(repo.setup(), *SOURCE, "--env", "KEY=hunter2")
    assert (outcome.code, "hunter2" in outcome.err) == (2, False)


@pytest.fixture
def released(repo):
    """As 0.1.0 left it, with --include-content."""
    Repo(repo.root / "evals").setup(system=HOSTED)
    repo.write("requirements.txt", "")
    repo.write(".gitattributes", "*.bin filter=lfs")
    shutil.copytree(Path(__file__).parents[1] / "fixtures/workflows_0.1.0", repo.root / ".github")
    return repo


def test_the_first_release_s_files_are_updated_with_their_choices(released):
    change(released, ACTION, '"3.11"', '"3.13"')
    change(released, MAIN, "        env:\n", "        env:\n          MINE: ${{ secrets.MINE }}\n")
    outcome = init(released, *SOURCE)
    assert "Updated 7 files" in outcome.out, outcome.err
    assert ('"3.13"' in text(released, ACTION), "@v2" in text(released, ACTION)) == (True, True)
    assert "secrets.MINE" in text(released, MAIN)
    assert "--include-content" in text(released, PUBLISH)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        (PULL_REQUEST, "--dry-run --base", "--fail-on-weakening --dry-run --base"),
        (ACTION, "requirements.txt", "requirements-ci.txt"),
        (MAIN, "lfs: true", "lfs: true\n          submodules: recursive"),
        (MAIN, "${{ secrets.MODEL_TOKEN }}", "${{ secrets.OTHER_TOKEN }}"),
        (MAIN, '["main"]', '["main", "next"]'),
        (PUBLISH, " --include-content", ""),
    ],
)
def test_an_edit_to_the_first_release_s_files_is_never_lost(released, name, old, new):
    change(released, name, old, new)
    before = released.snapshot()
    assert (init(released, *SOURCE).code, released.snapshot()) == (2, before)
