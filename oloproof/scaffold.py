"""Writes new projects from the examples."""

from importlib.util import find_spec
from pathlib import Path

from oloproof_schema.data.files import relative, write_whole
from oloproof_schema.errors import InputError, listed, suggest
from oloproof_schema.json_schemas import schema_files

_IGNORED = ".oloproof/\noloproof.plan.json\n__pycache__/\n"


def _examples_folder() -> Path:
    checkout = Path(__file__).parent.parent / "examples"
    if (checkout / "starter").is_dir():
        return checkout
    package = find_spec("oloproof_examples")
    assert package and package.submodule_search_locations
    return Path(next(iter(package.submodule_search_locations)))


def example_names() -> dict[str, str]:
    """With the title of each one's README."""
    readmes = sorted(_examples_folder().glob("*/README.md"))
    return {readme.parent.name: readme.read_text("utf-8").partition("\n")[0].lstrip("# ") for readme in readmes}


def example_files(name: str) -> dict[str, bytes]:
    if name not in example_names():
        raise InputError(f"there is no example `{name}`", suggest(name, example_names()))
    folder = _examples_folder() / name
    files = {relative(path, folder): path for path in sorted(folder.rglob("*")) if path.is_file()}
    leftovers = {"__pycache__", ".oloproof"}
    return {name: path.read_bytes() for name, path in files.items() if leftovers.isdisjoint(name.split("/"))}


def write_project(folder: Path, files: dict[str, bytes]) -> None:
    """Adds the editor schemas and ignore rules. It never replaces a file."""
    files = files | {f"schema/{name}": data for name, data in schema_files().items()}
    if (folder / "README.md").exists() and "README.md" in files:
        files["OLOPROOF.md"] = files.pop("README.md")
    if clashes := [n for n, data in files.items() if (folder / n).exists() and (folder / n).read_bytes() != data]:
        raise InputError(f"{listed(clashes)} would be overwritten", "start in another folder: `oloproof init DIR`")
    for name, data in files.items():
        write_whole(folder / name, data)
    ignore = folder / ".gitignore"
    if b".oloproof" not in (existing := ignore.read_bytes() if ignore.exists() else b""):
        write_whole(ignore, (existing.rstrip() + b"\n" + _IGNORED.encode()).lstrip())
