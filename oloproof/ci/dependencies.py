"""This module works out what a runner installs for a project."""

import os
import tomllib
from pathlib import Path

from oloproof_compiler.project import Compilation
from oloproof_files.paths import relative
from oloproof_schema.runs.plan import RunPlan


def dependency_file(top: Path, folder: str) -> str:
    """The nearest that declares the project's own, by its path from `top`. Empty if there is none."""
    for parent in (Path(folder), *Path(folder).parents):
        if (path := top / parent / "requirements.txt").is_file() or _is_package(
            path := path.with_name("pyproject.toml")
        ):
            return relative(path, top)
    return ""


def _is_package(path: Path) -> bool:
    """Many such files only configure tools."""
    try:
        return os.path.isfile(path) and bool(
            tomllib.loads(path.read_text("utf-8")).keys() & {"project", "build-system"}
        )
    except ValueError:
        return False


def extras(project: Compilation) -> list[str]:
    """What Oloproof needs to read this project's files. The model's own library is the project's dependency."""
    paths, run = [path.lower() for path in project.digests], project.plans.get("run")
    needed = {
        "pyarrow": any(path.endswith(".parquet") for path in paths),
        "pandas joblib": isinstance(run, RunPlan) and run.suite.dataset.frame,
        "onnx onnxruntime": any(path.endswith(".onnx") for path in paths),
        "mlflow-skinny": any((project.root / path / "MLmodel").is_file() for path in project.digests),
    }
    return [names for names in needed if needed[names]]
