"""This module loads users' functions, inside a worker."""

import inspect
import os
import sys
from collections.abc import Callable
from functools import partial, reduce
from importlib import import_module
from typing import Any

from oloproof_runtime.engine.workers.secrets import resolve
from oloproof_schema.errors import InputError, listed

EVALUATOR_ARGUMENTS = ("input", "output", "expected", "metadata")


def import_callable(name: str) -> tuple[Callable[..., Any], inspect.Signature | None]:
    sys.path.insert(0, os.getcwd())
    module, _, attribute = name.partition(":")
    function: Any = reduce(getattr, attribute.split("."), import_module(module))
    if not callable(function):
        raise InputError(f"`{name}` is a {type(function).__name__}, which cannot be called")
    try:
        return function, inspect.signature(function)
    except ValueError:
        return function, None


def _adapted(function: Callable[..., Any], call: Callable[[Any], Any]) -> Any:
    """`call`, as a coroutine function if `function` gives awaitables."""

    async def call_async(value: Any) -> Any:
        result = call(value)
        return await result if inspect.isawaitable(result) else result

    faces = (function, inspect.unwrap(function), type(function).__call__)
    return call_async if any(map(inspect.iscoroutinefunction, faces)) else call


def load_system(name: str, config: dict[str, Any], table: str | None) -> Any:
    """`table` is the `batch_format` of a callable that takes tables."""
    function, signature = import_callable(name)
    parameters = list(signature.parameters.values())[1:] if signature else []
    takes_config = any(p.name == "config" or (config and p.kind is p.VAR_KEYWORD) for p in parameters)
    keywords = {"config": resolve(config)} if takes_config else {}
    try:
        if signature:
            signature.bind(None, **keywords)
    except TypeError as error:
        raise InputError(f"`{name}` cannot be called with one input: {error}", "it may also take `config`") from None
    if table:
        from oloproof_runtime.systems.tables import taking_tables

        system = _adapted(function, taking_tables(partial(function, **keywords), table))
    else:
        system = _adapted(function, lambda value: function(value, **keywords))
    system.declared = getattr(function, "__oloproof_system__", {}) | ({} if takes_config else {"config": "ignored"})
    return system


def load_evaluator(name: str) -> Any:
    """The result takes `[input, output, expected, metadata]`."""
    function, signature = import_callable(name)
    parameters = list(signature.parameters.values()) if signature else []
    takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
    names = {parameter.name for parameter in parameters}
    wanted = {key: index for index, key in enumerate(EVALUATOR_ARGUMENTS) if takes_all or key in names}
    try:
        if signature:
            signature.bind(**wanted)
    except TypeError as error:
        hint = f"name its parameters from {listed(EVALUATOR_ARGUMENTS)}"
        raise InputError(f"the evaluator `{name}` cannot be called: {error}", hint) from None
    return _adapted(function, lambda case: function(**{key: case[index] for key, index in wanted.items()}))
