"""This module writes new projects from the examples."""

import re
from importlib.util import find_spec
from pathlib import Path

from oloproof_files.paths import relative, write_named
from oloproof_schema.errors import InputError, listed, suggest
from oloproof_schema.json_schemas import schema_files

_IGNORED = ".oloproof/\noloproof.plan.json\n__pycache__/\n"


def shipped_folder(name: str) -> Path:
    """`examples` or `docs`, in a checkout or as the wheel has it."""
    if ((checkout := Path(__file__).parent.parent) / "examples/starter").is_dir():
        return checkout / name
    package = find_spec(f"oloproof_{name}")
    assert package and package.submodule_search_locations
    return Path(next(iter(package.submodule_search_locations)))


def example_names() -> dict[str, str]:
    """With the title of each one's README."""
    readmes = sorted(shipped_folder("examples").glob("*/README.md"))
    return {readme.parent.name: readme.read_text("utf-8").partition("\n")[0].lstrip("# ") for readme in readmes}


def example_files(name: str) -> dict[str, bytes]:
    if name not in example_names():
        raise InputError(f"there is no example `{name}`", suggest(name, example_names()))
    folder = shipped_folder("examples") / name
    files = {relative(path, folder): path for path in sorted(folder.rglob("*")) if path.is_file()}
    leftovers = {"__pycache__", ".oloproof"}
    return {name: path.read_bytes() for name, path in files.items() if leftovers.isdisjoint(name.split("/"))}


def write_project(folder: Path, files: dict[str, bytes]) -> str | None:
    """Adds the editor schemas and ignore rules, and gives the name of the project's guide if it has one."""
    schemas = {f"schema/{name}": data for name, data in schema_files().items()}
    files = files | {name: data for name, data in schemas.items() if not (folder / name).exists()}
    readme = folder / "README.md"
    if "README.md" in files and readme.exists() and readme.read_bytes() != files["README.md"]:
        files["OLOPROOF.md"] = files.pop("README.md")
    write_new(folder, files, "start in another folder: `oloproof init DIR`")
    ignore = folder / ".gitignore"
    if b".oloproof" not in (existing := ignore.read_bytes() if ignore.exists() else b""):
        write_named(ignore, (existing.rstrip() + b"\n" + _IGNORED.encode()).lstrip())
    return next((name for name in ("README.md", "OLOPROOF.md") if name in files), None)


def write_new(folder: Path, files: dict[str, bytes], hint: str) -> None:
    """Writes none of them if any would replace a file that differs."""
    if clashes := [n for n, data in files.items() if (folder / n).exists() and (folder / n).read_bytes() != data]:
        raise InputError(f"{listed(clashes)} would be overwritten", hint)
    for name, data in files.items():
        write_named(folder / name, data)


def first_command(guide: bytes) -> str | None:
    """The first line of a guide's first shell block."""
    found = re.search(r"^```sh\n(.+)", guide.decode(), re.MULTILINE)
    return found[1].partition("  #")[0].strip() if found else None
