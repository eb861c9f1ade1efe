"""This module finds a `module:function` by reading source, without importing it."""

import ast
from importlib.util import find_spec

from oloproof_compiler.document import DataPath, Document
from oloproof_compiler.session import Session
from oloproof_files.paths import relative
from oloproof_schema.errors import closest, suggest


def check_callable(session: Session, document: Document, at: DataPath) -> list[str]:
    """The project file that defines it. An installed module has none."""
    module, _, attribute = document.get(*at).partition(":")
    stem = session.root.joinpath(*module.split("."))
    source = next((path for path in (stem / "__init__.py", stem.with_suffix(".py")) if path.is_file()), None)
    if source is None:
        package = module.partition(".")[0]
        # Looking up a top-level name imports nothing.
        if (session.root / package).is_dir() or package.startswith("__") or find_spec(package) is None:
            beside = closest(stem.name, (path.stem for path in stem.parent.glob("*.py")))
            hint = f"did you mean `{beside}`?" if beside else f"add {relative(stem, session.root)}.py, or install it"
            document.report(at, f"there is no module `{module}`", hint)
        return []
    name = relative(source, session.root)
    try:
        defined = _names_in(ast.parse(source.read_bytes()))
    except (SyntaxError, ValueError) as error:
        document.report(at, f"{name} is not valid Python: {error}")
        return []
    wanted = attribute.partition(".")[0]
    if not defined & {wanted, "*", "__getattr__", "globals"}:
        document.report(at, f"{name} does not define `{wanted}`", suggest(wanted, sorted(defined)))
    return [name]


def _names_in(tree: ast.Module) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name)
        elif isinstance(node, ast.Name) and (isinstance(node.ctx, ast.Store) or node.id == "globals"):
            names.add(node.id)
    return names
