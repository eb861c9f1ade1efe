"""The project's Python that one function rests on, so that an edit to the model beside it is no edit to it."""

import ast
from collections.abc import Iterator
from pathlib import Path

from oloproof_files.paths import relative

_EVERYTHING = "*"
_REFLECTION = {"globals", "eval", "exec", "vars", _EVERYTHING}


def code_behind(root: Path, callable_name: str) -> dict[str, list[str]]:
    """For each file, the top-level statements that the function may depend on, without comments or layout."""
    module, _, attribute = callable_name.partition(":")
    wanted: dict[Path, set[str]] = {}
    statements: dict[str, list[str]] = {}
    waiting = [(file, attribute.partition(".")[0]) for file in _files_of(root, module)]
    while waiting:
        file, name = waiting.pop()
        if name in wanted.setdefault(file, set()):
            continue
        wanted[file].add(name)
        try:
            kept = _reached(ast.parse(file.read_bytes()), wanted[file])
        except (SyntaxError, ValueError):
            statements[relative(file, root)] = [file.read_bytes().hex()]
            continue
        statements[relative(file, root)] = list(map(_dump, kept))
        waiting += (target for statement in kept for target in _imported(root, file, statement))
    return statements


def _reached(tree: ast.Module, names: set[str]) -> list[ast.stmt]:
    """Each import is cut into one statement for each name, so that the names that are not used can be left out."""
    body = [part for statement in tree.body if not _is_inert(statement) for part in _split(statement)]
    facts = [(_defines(s), {node.id for node in ast.walk(s) if isinstance(node, ast.Name)}) for s in body]
    used, kept = set(names), set[int]()
    while fresh := [
        index
        for index, (defined, _) in enumerate(facts)
        if index not in kept and (defined is None or defined & used or used & _REFLECTION)
    ]:
        kept.update(fresh)
        used = used.union(*(facts[index][1] for index in fresh))
    return [body[index] for index in sorted(kept)]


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


def _imported(root: Path, file: Path, statement: ast.stmt) -> Iterator[tuple[Path, str]]:
    for node in ast.walk(statement):
        if isinstance(node, ast.Import):
            yield from ((found, _EVERYTHING) for alias in node.names for found in _files_of(root, alias.name))
        elif isinstance(node, ast.ImportFrom) and node.level <= len(file.parents):
            start, module = file.parents[node.level - 1] if node.level else root, node.module or ""
            for alias in node.names:
                yield from ((found, alias.name) for found in _files_of(start, module))
                yield from ((found, _EVERYTHING) for found in _files_of(start, f"{module}.{alias.name}"))


def _files_of(folder: Path, module: str) -> list[Path]:
    stem = folder.joinpath(*filter(None, module.split(".")))
    return [path for path in (stem / "__init__.py", Path(f"{stem}.py")) if path.is_file()][:1]
