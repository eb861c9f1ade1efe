"""A session is one compilation: the files that it has read and the problems that it has found."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, TypeVar

from oloproof_compiler.document import DataPath, Document
from oloproof_compiler.yaml_nodes import parse_yaml
from oloproof_files.paths import digest_path, relative
from oloproof_schema import limits
from oloproof_schema.base import Model
from oloproof_schema.canonical import fingerprint
from oloproof_schema.errors import Diagnostic, InputError, Place, closest
from oloproof_schema.plan import Input

T = TypeVar("T")


@dataclass
class Session:
    root: Path
    """The project's folder. Every path in a plan is relative to it."""
    problems: list[Diagnostic] = field(default_factory=list)
    documents: dict[str, Document] = field(default_factory=dict)
    """Every spec that was loaded, valid or not, by its path in the project."""
    given: Mapping[Path, str] = field(default_factory=dict)
    """The texts of specs that are in no file."""
    store_is_elsewhere: bool = False
    _inputs: dict[str, Input] = field(default_factory=dict)

    @property
    def failed(self) -> bool:
        return any(problem.severity == "error" for problem in self.problems)

    @property
    def inputs(self) -> list[Input]:
        return [self._inputs[path] for path in sorted(self._inputs)]

    def for_another_plan(self) -> "Session":
        return Session(self.root, self.problems, self.documents, self.given)

    def checked(self, value: T | None) -> T:
        if value is None or self.failed:
            raise InputError(self.diagnostics())
        return value

    def diagnostics(self) -> list[Diagnostic]:
        """Each problem once, in the order of the files and their lines."""
        unique = list(dict.fromkeys(self.problems))
        files = list(dict.fromkeys(p.place.file for p in unique if p.place))
        return sorted(
            unique, key=lambda p: (files.index(p.place.file), p.place.line or 0, p.place.column or 0) if p.place else ()
        )

    def load(self, path: Path, absent_hint: str | None = None) -> Document | None:
        name = os.path.relpath(path)
        try:
            if path not in self.given and path.stat().st_size > limits.SPEC_BYTES:
                raise InputError(f"the spec is over the limit of {limits.SPEC_BYTES // 10**6} MB", place=Place(name))
            document = Document(
                path,
                parse_yaml(self.given.get(path) or path.read_text("utf-8-sig"), name, self.problems),
                self.problems,
            )
            self.documents[relative(path, self.root)] = document
            return document
        except InputError as error:
            self.problems += error.diagnostics
        except UnicodeDecodeError:
            self.problems.append(Diagnostic("this is not UTF-8 text", Place(name), "save the file as UTF-8"))
        except OSError as error:
            hint = _similar_file(path, name, only_suffixes=(".yml", ".yaml")) or absent_hint
            self.problems.append(Diagnostic(f"cannot read the file: {error.strerror}", Place(name), hint))
        return None

    @contextmanager
    def reading_data(self) -> Iterator[None]:
        """Keeps a data file's errors, naming the file from where the user stands, and goes on."""
        try:
            yield
        except InputError as error:
            self.problems += [
                replace(p, place=replace(p.place, file=os.path.relpath(self.root / p.place.file))) if p.place else p
                for p in error.diagnostics
            ]

    def find(self, document: Document, at: DataPath, name: str | None = None) -> str | None:
        """The project-relative form of a path written in a spec, or None after reporting that it is not there."""
        name = name or document.get(*at)
        path = document.path.parent / name
        if not os.path.exists(path):
            hint = _similar_file(path, name) or f"paths are relative to {document.path.name}"
            document.report(at, f"there is no file `{name}`", hint)
            return None
        return relative(path, self.root)

    def read_file(self, name: str, kind: Literal["file", "named"] = "file") -> str | None:
        """Makes a file or folder an input of the plan, and gives its digest."""
        if name not in self._inputs or self._inputs[name].kind == "named":
            try:
                # Resolved, so that a large file is read once when a plan diff reaches it by two paths.
                if digest := digest_path(Path(os.path.realpath(self.root / name))):
                    self.add_input(name, kind, digest)
            except OSError as error:
                self.problems.append(Diagnostic(f"cannot read the file: {error.strerror}", Place(name)))
        return self._inputs[name].digest if name in self._inputs else None

    def read_spec(self, document: Document, spec: Model) -> None:
        self.add_input(relative(document.path, self.root), "spec", fingerprint("spec", spec.plain()))

    def add_input(self, name: str, kind: Literal["spec", "suite", "file", "named"], digest: str) -> None:
        self._inputs[name] = Input(path=name, kind=kind, digest=digest)


def _similar_file(path: Path, written: str, only_suffixes: tuple[str, ...] | None = None) -> str | None:
    names = sorted(os.listdir(path.parent)) if os.path.isdir(path.parent) else []
    if only_suffixes:
        names = [path.stem + suffix for suffix in only_suffixes if path.stem + suffix in names]
    match = closest(path.name, names)
    return f"did you mean `{Path(written).with_name(match)}`?" if match and match != path.name else None
