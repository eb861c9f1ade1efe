"""`site` replaces only what it wrote, and neither damage nor a kill costs anything."""

import os
import shutil
import subprocess
import sys

import pytest

from oloproof_reports.site.folder import write_site
from support.pages import publish
from support.project import cases


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def ran(project):
    project.setup(cases(45, 5)).cli("run")
    return project


@pytest.mark.parametrize("form", ["html", "markdown"])
def test_the_same_store_gives_the_same_bytes_anywhere_and_needs_nothing_else(ran, tmp_path, form):
    ran.cli("run")
    shutil.copytree(ran.root / ".oloproof", tmp_path / "copy")
    here = files_in(publish(ran, "--format", form, "--include-content"))
    flags = ["--store", tmp_path / "copy", "--out", tmp_path / "there", "--format", form, "--include-content"]
    for name in ("oloproof.yaml", "release.yaml", "suite.jsonl", "app.py"):
        (ran.root / name).unlink()
    process = ran.spawn("site", *flags, env={"PYTHONHASHSEED": "7", "TZ": "Asia/Tokyo", "LC_ALL": "C"})
    assert process.communicate()[1] == ""
    assert files_in(tmp_path / "there") == here


@pytest.mark.parametrize("name", ["index.html", "notes/todo.txt", "oloproof-site.txt"])
def test_a_folder_with_other_files_is_refused_untouched(ran, name):
    ran.write(f"site/{name}", "mine")
    outcome = ran.cli("site", "--out", "site")
    assert outcome.code == 2 and name in outcome.err
    assert files_in(ran.root / "site") == {name: b"mine"}


def test_a_file_added_to_a_site_is_never_removed(ran):
    site = publish(ran)
    ran.write("site/runs/mine.html", "mine")
    before = files_in(site)
    assert ran.cli("site", "--out", "site", "--format", "markdown").code == 2
    assert files_in(site) == before


def test_a_pages_branch_keeps_its_own_files(ran):
    theirs = {".git/HEAD": b"ref", "CNAME": b"example.org", ".nojekyll": b""}
    for name, data in theirs.items():
        ran.write(f"site/{name}", data)
    publish(ran)
    assert files_in(publish(ran, "--format", "markdown")).items() >= theirs.items()


def test_another_format_replaces_the_first_wholly(ran):
    publish(ran)
    assert files_in(publish(ran, "--format", "markdown")) == files_in(publish(ran, "--format", "markdown", out="new"))
    assert not (ran.root / "site/assets").exists()


def test_neither_a_link_nor_an_edited_manifest_reaches_outside(ran):
    site, outside = publish(ran), ran.write("outside/site.css", "mine")
    with (site / "oloproof-site.txt").open("a") as manifest:
        manifest.write(f"../outside/site.css\n{outside}\n")
    publish(ran)
    shutil.rmtree(site / "assets")
    (site / "assets").symlink_to(outside.parent)
    assert ran.cli("site", "--out", "site").code == 2
    assert files_in(outside.parent) == {"site.css": b"mine"}


def test_a_file_or_an_empty_store_is_bad_usage(ran):
    assert "is a file" in ran.cli("site", "--out", "app.py").err
    outcome = ran.cli("site", "--out", "site", "--store", "nowhere")
    assert outcome.code == 2 and "no evidence" in outcome.err
    assert not (ran.root / "site").exists()


def test_every_damaged_file_that_a_page_needs_is_named_and_the_old_site_stays(ran):
    before = files_in(publish(ran, "--include-content"))
    stored = [path for path in (ran.root / ".oloproof").rglob("*") if path.is_file() and path.name != "format"]
    for path in stored:
        intact = path.read_bytes()
        path.write_bytes(intact[:-1] + bytes([intact[-1] ^ 1]))
        outcome = ran.cli("site", "--out", "site", "--include-content")
        assert outcome.code == 2 and path.name in outcome.err
        assert ran.cli("site", "--out", "new", "--include-content").code == 2
        path.write_bytes(intact)
    assert len(stored) > 6 and files_in(ran.root / "site") == before and not (ran.root / "new").exists()


OLD = {"index.html": b"old", "runs/a/cases.html": b"private", "same.css": b"same"}
NEW = {"index.html": b"new", "runs/b/cases.html": b"public", "same.css": b"same"}
KILLED_AT_EACH_STEP = """
import os, shutil, signal, sys
from itertools import count
from pathlib import Path
from oloproof_reports.site.folder import write_site

for step in count():
    folder = Path(str(step))
    if {old}:
        write_site(folder, {old}.items())
    if not os.fork():
        steps = count()
        sys.addaudithook(lambda event, _: event != "os.kill" and next(steps) == step and os.kill(os.getpid(), 9))
        write_site(folder, {new}.items())
        os._exit(0)
    if os.wait()[1] != signal.SIGKILL:
        break
"""


@pytest.mark.parametrize("old", [{}, OLD])
def test_a_kill_before_any_file_operation_leaves_whole_files_that_the_next_site_takes_over(tmp_path, old):
    subprocess.run([sys.executable, "-c", KILLED_AT_EACH_STEP.format(old=old, new=NEW)], cwd=tmp_path, check=True)
    assert len(os.listdir(tmp_path)) > 20
    for folder in tmp_path.iterdir():
        left = files_in(folder)
        assert all(left[name] in (old.get(name), NEW.get(name)) for name in left.keys() & {*old, *NEW})
        assert not old or "index.html" in left
        write_site(folder, [("README.md", b"third")])
        assert files_in(folder).keys() == {"README.md", "oloproof-site.txt"}


def test_an_installed_wheel_has_the_templates_and_assets(ran, installed):
    assert installed.shell("oloproof site --out installed", ran.root).code == 0
    assert files_in(ran.root / "installed") == files_in(publish(ran))
