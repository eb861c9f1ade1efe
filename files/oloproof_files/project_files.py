"""This module tells which of a project's files could matter to its system. Any could, unless it is known not to."""

import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import translate
from pathlib import Path

from oloproof_files.ours import written_by_us
from oloproof_schema.names import CONFIG_NAME, SITE_MANIFEST

_TOOLING = re.compile(
    r"\.(git|hg|svn|jj|dvc|github|gitlab|circleci|devcontainer|idea|vscode|claude|cursor|tox|nox|eggs|pixi|hypothesis)"
    r"|\.(.*[_-])?cache|\.ipynb_checkpoints|\.oloproof.*|__pycache__|node_modules|(site|dist)-packages|htmlcov"
    r"|.*\.egg-info"
)
_MARKS_ANOTHERS_FOLDER = {CONFIG_NAME, "pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"}
_MARK_OUR_FOLDERS = ({"format", "records"}, {"format", "pending"}, {SITE_MANIFEST})
_LOG = r"(.*/)?(logs?/.*|[^/]*\.log(\.[^/]*)?|nohup\.out|events\.out\.tfevents[^/]*)"
_BY_THE_WAY = re.compile(
    rf"{_LOG}|(.*/)?((docs?|tests?|notebooks?)/.*|\.(?!env\b)[^/]*|test_[^/]*\.py|[^/]*_test\.py|conftest\.py"
    r"|(readme|licen[cs]e|changelog|notice|notes|todo|codeowners)(\.txt)?"
    r"|makefile|dockerfile[^/]*|mlflow\.db|mlruns/(?!.*artifacts/).*|(reports?|figures?|plots?)/.*\.(png|jpe?g|svg)"
    r"|[^/]*(\.(md|rst|adoc|pdf|docx?|html?|ipynb|pyc)|~))",
    re.IGNORECASE | re.DOTALL,
)
WEIGHTS = (
    *(".bin", ".ckpt", ".gguf", ".h5", ".joblib", ".keras", ".npz", ".onnx"),
    *(".pb", ".pkl", ".pt", ".pth", ".safetensors", ".tflite"),
)
_SPEC_KEYS = (
    *(("rules", "metric"), ("evaluators", "dataset"), ("seeds", "checkpoints")),
    *(("probes", "endpoint"), ("transforms", "perturb")),
)


def is_log(name: str) -> bool:
    return re.fullmatch(_LOG, name) is not None and not name.endswith(WEIGHTS)


class ProjectFiles:
    def __init__(self, root: Path, ignore: Iterable[str], accounted_for: Iterable[str]) -> None:
        """`accounted_for` has the files and folders whose changes something else answers for."""
        self._root, self._accounted_for = os.path.join(root, ""), set(accounted_for)
        globs = [glob.removeprefix("./").rstrip("/") for glob in ignore]
        forms = [
            f for glob in globs for f in (glob.lstrip("/"), glob.replace("**/", ""), f"*/{glob}" * ("/" not in glob))
        ]
        self.is_ignored = re.compile("|".join(translate(f + end) for f in forms for end in ("", "/*")) or "(?!)").match

    def under(self, folder: str = "") -> Iterator[str]:
        """Files, and links to folders. A link is followed only out of the project."""
        waiting, entered = [folder], [os.path.join(os.path.realpath(self._root), "")]
        while waiting:
            for name, entry in self._entries(waiting.pop()):
                if not entry.is_dir():
                    if entry.is_file():
                        yield name
                elif not entry.is_symlink():
                    waiting.append(name)
                else:
                    yield name
                    real = os.path.join(os.path.realpath(entry), "")
                    if not any(real.startswith(other) or other.startswith(real) for other in entered):
                        entered.append(real)
                        waiting.append(name)

    def in_folder(self, folder: str) -> list[str]:
        return [name for name, _ in self._entries("" if folder == "." else folder)]

    def _entries(self, folder: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
        try:
            entries = list(os.scandir(self._root + folder))
        except OSError:
            return
        for entry in entries:
            name = f"{folder}/{entry.name}" if folder else entry.name
            if self._could_matter(name) and not (entry.is_dir() and _holds_no_model(entry)):
                yield name, entry

    def _could_matter(self, name: str) -> bool:
        if name in self._accounted_for or self.is_ignored(name) or not name.isprintable():
            return False
        return name.endswith(WEIGHTS) or not _BY_THE_WAY.fullmatch(name) or os.path.isdir(self._root + name)

    def is_excused(self, name: str) -> bool:
        """Whether a watched file that is new or changed does not count after all. This looks inside it."""
        path = Path(self._root, name)
        if self.is_ignored(name) or not self._accounted_for.isdisjoint(map(str, (name, *Path(name).parents))):
            return True
        if path.is_dir():
            return not path.is_symlink() and all(map(self.is_excused, self.under(name)))
        return not path.stat().st_size or _is_our_output(path) or bool(written_by_us(path)) or _is_a_spec(path)


def _holds_no_model(folder: os.DirEntry[str]) -> bool:
    if _TOOLING.fullmatch(folder.name) or not os.access(folder, os.R_OK):
        return True
    names = set(os.listdir(folder))
    return bool(names & _MARKS_ANOTHERS_FOLDER) or any(marks <= names for marks in _MARK_OUR_FOLDERS)


def _is_our_output(path: Path) -> bool:
    return any(os.path.exists(stream) and path.samefile(stream) for stream in ("/dev/stdout", "/dev/stderr"))


def _is_a_spec(path: Path) -> bool:
    if path.suffix not in (".yaml", ".yml"):
        return False
    with path.open(errors="replace") as file:
        keys = set(re.findall(r"\b(\w+)\"?:", file.read(100_000)))
    return any(keys.issuperset(telling) for telling in _SPEC_KEYS)
