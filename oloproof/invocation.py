"""An invocation is one use of a command: its flags, and the one path from its plan to its exit code."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from oloproof import TYPE_CHECKING
from oloproof.console import Console
from oloproof_files.outputs import check_output, refuse_input, write_output
from oloproof_reports.render.terminal import summary_text
from oloproof_reports.view.blocks import Summary
from oloproof_schema.names import CONFIG_NAME, STORE_NAME
from oloproof_schema.plan import Plan
from oloproof_schema.record import Decided, Owner

if TYPE_CHECKING:
    from oloproof_compiler.project import Sources
    from oloproof_runtime.engine.store import Store

V = TypeVar("V")
D = TypeVar("D", bound=Decided)
_FILE = {"type": Path, "metavar": "FILE"}
_SWITCH = {"action": "store_true"}
_FLAGS: dict[str, dict[str, Any]] = {
    "ref": {"nargs": "?", "default": "latest", "metavar": "REF", "help": "latest, latest~N or a run id's start"},
    "--config": _FILE | {"help": f"the project's spec (default: {CONFIG_NAME})"},
    "--all": _SWITCH | {"dest": "every_project", "help": "do this for every project in or under this folder"},
    "--policy": _FILE | {"help": "the rules (default: release.yaml; for seeds, recipe.yaml if it is there)"},
    "--set": {
        "action": "append",
        "default": [],
        "metavar": "KEY=VALUE",
        "help": "override a key, as in system.version=2",
    },
    "--seeds": _FILE | {"help": "default: seeds.yaml, if it is there"},
    "--drift": _FILE | {"help": "default: drift.yaml, if it is there"},
    "--store": {"type": Path, "metavar": "DIR", "help": f"the store (default: {STORE_NAME} beside the spec)"},
    "--json": _SWITCH | {"help": "print one JSON document and nothing else"},
    "--summary": {"choices": ["markdown"], "help": "print a block for a pull request"},
    "--junit": _FILE | {"help": "also write JUnit XML"},
    "--scheduler": {"metavar": "ADDRESS", "help": "make the calls on a Dask cluster"},
    "--show-output": _SWITCH | {"help": "let what your code prints through to stderr"},
    "--include-content": _SWITCH | {"help": "show inputs, outputs, images and error text"},
}
SPEC_FLAGS = ("--config", "--policy", "--set")
FORMAT_FLAGS = ("--json", "--summary", "--junit")


def add_flags(parser: ArgumentParser, *names: str) -> None:
    """Those that several commands share."""
    formats = parser.add_mutually_exclusive_group() if "--summary" in names else parser
    for name in names:
        (formats if name in ("--json", "--summary") else parser).add_argument(name, **_FLAGS[name])


def count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


@dataclass
class Invocation:
    """A command imports only what it uses, so the compiler and the runtime load when they are first asked for."""

    args: Namespace
    console: Console
    _outputs: list[Path] = field(default_factory=list)

    @property
    def config(self) -> Path:
        config: Path = self.args.config or Path(CONFIG_NAME)
        return config / CONFIG_NAME if config.is_dir() else config

    @property
    def root(self) -> Path:
        return self.config.absolute().parent

    @property
    def sources(self) -> "Sources":
        from oloproof_compiler.project import Sources

        given = vars(self.args)
        return Sources(self.config, given["policy"], given.get("seeds"), given.get("drift"), given["set"])

    @cached_property
    def store(self) -> "Store":
        from oloproof_runtime.engine.store import Store

        return Store(self.args.store or self.root / STORE_NAME)

    def another(self, args: Namespace, console: Console) -> "Invocation":
        """For one of several projects. Its inputs too are kept from what the whole command writes."""
        return Invocation(args, console, list(self._outputs))

    def whose_runs(self) -> Owner:
        """For the commands that only show runs: this project's, where the store mixes them with others'."""
        if len(owners := set(map(Owner.of, self.store.headings("runs")))) < 2:
            return Owner()
        from oloproof_compiler.runs.outline import Outline

        owner = Outline(self.config).owner
        return owner if any(map(owner.owns, owners)) else Owner()

    def will_write(self, path: Path | None, kind: str) -> None:
        """Refuses, before any work, a path that holds something else."""
        if path:
            check_output(path, kind)
            self._outputs.append(path)

    def spare_inputs(self, plan: Plan) -> None:
        for path in self._outputs:
            refuse_input(path, (self.root / item.path for item in plan.inputs))

    def execute(self, plan: Plan, result_type: type[V]) -> V:
        from oloproof_runtime.engine.context import Options
        from oloproof_runtime.engine.executor import execute

        self.spare_inputs(plan)
        flags = {key: value for key, value in vars(self.args).items() if key in Options.__annotations__}
        with self.console.progress() as progress:
            options = Options(**flags, progress=progress, notice=self.console.notice)
            return execute(plan, self.root, self.store, options, result_type)

    def deliver(self, result: D, summarise: Callable[[D], Summary]) -> int:
        """Prints a verdict in the form that was asked for, and gives its exit code."""
        public: D = getattr(result, "public", result)
        if self.console.junit:
            from oloproof_reports.render.junit import junit_xml

            write_output(self.console.junit, "JUnit report", junit_xml(summarise(public)))
        if getattr(self.args, "summary", None):
            from oloproof_reports.render.markdown import summary_markdown

            self.console.text(summary_markdown(summarise(public)))
        else:
            self.console.result(result.to_json(), lambda: summary_text(summarise(result), self.console.style))
        return result.exit_code
