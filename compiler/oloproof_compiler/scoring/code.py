"""This module finds the project's Python and data that one function rests on, so that an edit to the model beside it is
no edit to it.
"""

import ast
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from oloproof_compiler.scoring.places import Places
from oloproof_files.paths import digest_file, relative

_EVERYTHING = "*"
_REFLECTION = {"globals", "eval", "exec", "vars", _EVERYTHING}
_Facts = tuple[set[str] | None, set[str]]
"""The names that a statement defines, or None if it may affect anything, and those that it uses."""


def code_behind(root: Path, callable_name: str) -> dict[str, list[str]]:
    """For each file, the statements that the function may depend on, without comments or layout, or its digest."""
    behind = {
        relative(file, root): [file.read_bytes().hex()] if kept is None else list(map(_dump, kept))
        for file, kept in _follow(Places(root), callable_name, _effects).items()
    }
    # A model is often loaded by a top-level statement beside the function, and its weights are not the function's.
    _follow(places := Places(root), callable_name, _data_flow)
    return {relative(file, root): [digest_file(Path(os.path.realpath(file)))] for file in places.data_files()} | behind


def _follow(
    places: Places, callable_name: str, facts_of: Callable[[list[ast.stmt]], list[_Facts]]
) -> dict[Path, list[ast.stmt] | None]:
    """None for a file that does not parse."""
    module, _, attribute = callable_name.partition(":")
    wanted: dict[Path, set[str]] = {}
    statements: dict[Path, list[ast.stmt] | None] = {}
    waiting = [(file, attribute.partition(".")[0]) for file in places.module(module)]
    while waiting:
        file, name = waiting.pop()
        if name in wanted.setdefault(file, set()):
            continue
        wanted[file].add(name)
        try:
            tree = ast.parse(file.read_bytes())
        except (SyntaxError, ValueError):
            statements[file] = None
            continue
        # Each import is cut into one statement for each name, so that the names that are not used can be left out.
        body = [part for statement in tree.body if not _is_inert(statement) for part in _split(statement)]
        statements[file] = kept = _reached(body, facts_of(body), wanted[file])
        places.note(file, kept)
        waiting += (target for statement in kept for target in _imported(places, file, statement))
    return statements


def _reached(body: list[ast.stmt], facts: list[_Facts], names: set[str]) -> list[ast.stmt]:
    used, kept = set(names), set[int]()
    while fresh := [
        index
        for index, (defined, _) in enumerate(facts)
        if index not in kept and (defined is None or defined & used or used & _REFLECTION)
    ]:
        kept.update(fresh)
        used = used.union(*(facts[index][1] for index in fresh))
    return [body[index] for index in sorted(kept)]


def _names(statement: ast.stmt, context: type[ast.expr_context] = ast.expr_context) -> set[str]:
    return {node.id for node in ast.walk(statement) if isinstance(node, ast.Name) and isinstance(node.ctx, context)}


def _effects(body: list[ast.stmt]) -> list[_Facts]:
    return [(_defines(statement), _names(statement)) for statement in body]


def _data_flow(body: list[ast.stmt]) -> list[_Facts]:
    """A block or a call is taken to affect only the variables that it sets or reaches into, if there are any."""
    variables = set[str]().union(*(_names(s, ast.Store) for s in body if isinstance(s, ast.Assign | ast.AnnAssign)))
    facts: list[_Facts] = []
    for statement in body:
        nodes, stored = list(ast.walk(statement)), _names(statement, ast.Store)
        touched = {ast.unparse(n.value) for n in nodes if isinstance(n, ast.Attribute | ast.Subscript)} & variables
        bound = {n.asname or n.name.partition(".")[0] for n in nodes if isinstance(n, ast.alias)} - {_EVERYTHING}
        bound |= {n.name for n in nodes if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)}
        facts.append((_defines(statement) or stored | touched | bound or None, _names(statement) - stored))
    return facts


def _is_inert(statement: ast.stmt) -> bool:
    is_main_guard = isinstance(statement, ast.If) and ast.unparse(statement.test) == "__name__ == '__main__'"
    return _is_docstring(statement) or (is_main_guard and not getattr(statement, "orelse", None))


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _split(statement: ast.stmt) -> list[ast.stmt]:
    if isinstance(statement, ast.Import):
        return [ast.Import([alias]) for alias in statement.names]
    if isinstance(statement, ast.ImportFrom):
        return [ast.ImportFrom(statement.module, [alias], statement.level) for alias in statement.names]
    return [statement]


def _defines(statement: ast.stmt) -> set[str] | None:
    """None for a statement that may affect anything."""
    match statement:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            # A decorator may put the function in a table that the evaluator reads.
            marks = {
                node.id for mark in statement.decorator_list for node in ast.walk(mark) if isinstance(node, ast.Name)
            }
            return {statement.name, *marks}
        case ast.Import(names=[alias]) | ast.ImportFrom(names=[alias]) if alias.name != "*":
            return {alias.asname or alias.name.partition(".")[0]}
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return {name}
    return None


def _dump(statement: ast.stmt) -> str:
    for node in ast.walk(statement):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            node.body = [inner for inner in node.body if not _is_docstring(inner)]
    return ast.dump(statement)


def _imported(places: Places, file: Path, statement: ast.stmt) -> Iterator[tuple[Path, str]]:
    for node in ast.walk(statement):
        match node:
            case ast.Import(names):
                yield from ((found, _EVERYTHING) for alias in names for found in places.module(alias.name))
            case ast.ImportFrom(module, names, level) if level <= len(file.parents):
                start, module = file.parents[level - 1] if level else None, module or ""
                for alias in names:
                    yield from ((found, alias.name) for found in places.module(module, start))
                    yield from ((found, _EVERYTHING) for found in places.module(f"{module}.{alias.name}", start))
            case ast.Call(
                ast.Name("import_module" | "__import__") | ast.Attribute(attr="import_module"),
                [ast.Constant(str(name)), *_],
            ):
                yield from ((found, _EVERYTHING) for found in places.module(name))
