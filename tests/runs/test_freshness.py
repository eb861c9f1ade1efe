"""What makes a run stale, and what must not."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from support.project import ECHO, Project, cases


def saying(expression, imports=""):
    return f"{imports}\nWORD = {expression}\n\ndef predict(case, config):\n    return {{'label': WORD}}\n"


def assert_stale(project, name, env=None):
    gate = project.cli("gate", "--json", env=env)
    assert (gate.code, gate.json["reasons"]) == (3, ["stale_evidence"])
    assert name in " ".join(gate.json["details"])
    reuse = project.cli("run", "--reuse", "latest", env=env)
    assert reuse.code == 2 and name in reuse.err
    return gate


NATIVE = """
import ctypes
libc, buffer = ctypes.CDLL(None), ctypes.create_string_buffer(1)
libc.read(libc.open(b'models/w.dat', 0), buffer, 1)
"""
CHILD = """
import multiprocessing, pathlib
pipe = multiprocessing.SimpleQueue()
multiprocessing.get_context('fork').Process(target=lambda: pipe.put(pathlib.Path('models/w.dat').read_text())).start()
"""


@pytest.mark.parametrize(
    "app",
    [
        saying("chr(numpy.memmap('models/w.dat', 'u1')[0])", "import numpy"),
        saying("buffer.raw.decode()", NATIVE),
        saying("subprocess.getoutput('cat models/w.dat')", "import subprocess"),
        saying("pipe.get()", CHILD),
    ],
    ids=["memory map", "native code", "subprocess", "multiprocessing"],
)
def test_weights_count_however_they_were_read(project, app):
    project.setup(app=app).write("models/w.dat", "a")
    assert (project.cli("run").code, project.cli("gate").code) == (0, 0)
    project.write("models/w.dat", "b")
    assert_stale(project, "models/w.dat")


def test_a_database_counts(project):
    def execute(script):
        with closing(sqlite3.connect(project.root / "w.db")) as database:
            database.executescript(script)

    execute("create table w(word); insert into w values ('a')")
    app = saying("sqlite3.connect('w.db').execute('select word from w').fetchone()[0]", "import sqlite3")
    assert project.setup(app=app).cli("run").code == 0
    execute("update w set word = 'b'")
    assert_stale(project, "w.db")


def test_a_newer_checkpoint_in_a_listed_folder_counts_until_it_is_ignored(project):
    project.setup(app=saying("open(max(glob.glob('models/*.ckpt'))).read()", "import glob"))
    project.write("models/1.ckpt", "a")
    assert project.cli("run").code == 0
    project.write("models/2.ckpt", "b")
    assert "system.ignore" in assert_stale(project, "models/2.ckpt").out
    assert project.cli("gate", "--set", "system.ignore=[models/2.*]").code == 0
    project.write("models/1.ckpt", "b")
    assert project.cli("gate", "--set", "system.ignore=[models/]").code == 3


def test_a_link_that_points_elsewhere_counts(project):
    for version, word in (("v1", "a"), ("v2", "b")):
        project.write(f"models/{version}/w.dat", word)
    (link := project.root / "models/current").symlink_to("v1")
    app = saying("subprocess.getoutput('cat models/current/w.dat')", "import subprocess")
    assert project.setup(app=app).cli("run").code == 0
    link.unlink()
    link.symlink_to("v2")
    assert_stale(project, "models/current")


@pytest.mark.parametrize(
    ("name", "app"),
    [
        (".env", saying("open('.env').read()[6]")),
        ("../shared.py", saying("shared.WORD", "import sys; sys.path.append('..'); import shared")),
    ],
)
def test_settings_and_code_from_outside_count(project, name, app):
    project.setup(app=app).write(name, "WORD='a'")
    assert project.cli("run").code == 0
    project.write(name, "WORD='b'")
    assert_stale(project, name)


@pytest.mark.parametrize("config", [{"path": "../w.dat"}, {"output_head": "../w.dat"}, {"x": "${CKPT}"}])
def test_a_file_that_config_names_counts_under_any_key(project, config):
    project.setup(app=saying("'a'"), system={"config": config}).write("../w.dat", "a")
    env = {"CKPT": "../w.dat"}
    assert project.cli("run", env=env).code == 0
    project.write("../w.dat", "b")
    assert_stale(project, "w.dat", env)


def test_another_version_of_an_imported_package_counts(project, monkeypatch):
    project.write("../site-packages/helper.py", "WORD = 'a'")
    metadata = project.write("../site-packages/helper-1.0.dist-info/RECORD", "helper.py,,").parent.resolve()
    monkeypatch.syspath_prepend(metadata.parent)
    monkeypatch.setenv("PYTHONPATH", str(metadata.parent))
    assert project.setup(app=saying("helper.WORD", "import helper")).cli("run").code == 0
    metadata.rename(metadata.with_name("helper-2.0.dist-info"))
    assert_stale(project, "`helper` was 1.0 and is 2.0")


def test_what_cannot_matter_leaves_a_run_fresh(project, tmp_path):
    logging = "import glob; glob.glob('*')\n" + ECHO.replace(
        "    return", "    print(1, file=open('calls.out', 'a'))\n    return"
    )
    project.setup(app=logging)
    edited = [
        "README.md",
        "tests/test_app.py",
        "explore.ipynb",
        "calls.out",
        "run.json",
        "gate.json",
        "train.log",
        "Makefile",
    ]
    for name in (*edited, "old/large.bin"):
        project.write(name, "before")

    def shell(line):
        return subprocess.call(f"{sys.executable} -P -m oloproof {line}", shell=True, cwd=project.root)

    assert [shell(f"{command} --json > {command}.json") for command in ("run", "gate", "gate")] == [0, 0, 0]
    assert project.cli("site", "--out", "site").code == 0
    for name in (*edited[:4], *edited[-2:], "old/unrelated.csv"):
        project.write(name, "after")
    rules = [{"id": "other", "metric": "correct", "min": 0.7}]
    project.setup(app=logging, system={"timeout_s": 9}, description="New words", rules=rules)
    assert project.cli("gate", "--json").json["details"] == []
    clone = Project(shutil.copytree(project.root, tmp_path / "clone", copy_function=shutil.copy))
    os.remove(clone.root / "old/large.bin")
    assert (clone.cli("gate").code, clone.cli("run", "--reuse", "latest").code) == (0, 0)


@pytest.mark.parametrize(("later", "code"), [("a", 0), ("b", 2), ("abcdefg", 0)])
def test_reuse_asks_again_and_refuses_a_steady_system_that_changed(project, serve, later, code):
    words = "a"
    server = serve(
        lambda request: request.reply({"label": words[len(server.seen) % len(words)], "at": len(server.seen)})
    )
    assert project.setup(cases(100), system={"http": {"url": server.url}}).cli("run").code == 0
    words = later
    assert project.cli("run", "--reuse", "latest").code == code
    assert 110 <= len(server.seen) <= 150


def test_a_worker_ends_cleanly(project):
    app = "import atexit\nLOG = open('calls.log', 'w')\natexit.register(lambda: open('ended.log', 'w').close())\n"
    assert project.setup(app=app + ECHO.replace("    return", "    LOG.write('x')\n    return")).cli("run").code == 0
    assert (project.root / "calls.log").read_text() == "x" * 50 and (project.root / "ended.log").exists()


def test_a_file_that_the_system_looked_for_counts_once_it_is_there(project):
    project.setup(app=saying("'b' if os.path.exists('tuned.json') else 'a'", "import os"))
    assert project.cli("run").code == 0
    project.write("tuned.json", "{}")
    assert_stale(project, "tuned.json")


def test_a_checkpoint_that_gives_way_to_another_counts(project):
    project.setup(app=saying("subprocess.getoutput('cat ' + max(glob.glob('models/*')))", "import glob, subprocess"))
    project.write("models/1.onnx", "b")
    newest = project.write("models/2.onnx", "a")
    assert project.cli("run", env={"MODEL": "models/2.onnx"}).code == 0
    assert_stale(project, "$MODEL", {"MODEL": "models/1.onnx"})
    newest.unlink()
    assert_stale(project, "models/2.onnx")


def test_weights_that_are_replaced_during_a_run_decide_nothing(project):
    project.setup(app=saying("subprocess.getoutput('cat m.onnx; echo b > m.onnx')", "import subprocess")).write(
        "m.onnx", "a"
    )
    assert project.cli("run", "--json").json["reasons"] == ["stale_evidence"]
