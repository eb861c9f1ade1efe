"""Oloproof gates the releases of models. See `compile`, `run` and `gate`."""

# The API loads on first use: the CLI starts here, and so does user code that wants only `system`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from oloproof.api import CompiledPlan, Result, compile, gate, run
    from oloproof.decorator import system
    from oloproof_schema.errors import InputError, OloproofError, RunError

__all__ = ["CompiledPlan", "InputError", "OloproofError", "Result", "RunError", "compile", "gate", "run", "system"]

if not TYPE_CHECKING:

    def __getattr__(name):
        from importlib import import_module

        if name not in __all__:
            raise AttributeError(f"module 'oloproof' has no attribute {name!r}")
        home = "oloproof.decorator" if name == "system" else "oloproof.api"
        return getattr(import_module("oloproof_schema.errors" if name.endswith("Error") else home), name)
