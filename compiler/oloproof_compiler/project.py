"""This module finds a project's spec files and compiles the ones that a command needs."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from oloproof_compiler.document import Document
from oloproof_compiler.runs.outline import Outline, apply_overrides
from oloproof_compiler.runs.plan import compile_run
from oloproof_compiler.session import Session
from oloproof_compiler.yaml_nodes import Node
from oloproof_files.paths import relative
from oloproof_schema.errors import Diagnostic, InputError, Place
from oloproof_schema.names import CONFIG_NAME
from oloproof_schema.plan import Plan
from oloproof_schema.runs.plan import RunPlan

Kind = Literal["run", "seeds", "drift"]
KINDS: tuple[Kind, ...] = ("run", "seeds", "drift")
_TELLING_KEYS: dict[str, Kind | Literal["policy"]] = {
    "evaluators": "run",
    "seeds": "seeds",
    "probes": "drift",
    "rules": "policy",
}


@dataclass(frozen=True)
class Sources:
    """The spec files. Those left unset take their usual names, beside the config."""

    config: Path = Path(CONFIG_NAME)
    policy: Path | None = None
    seeds: Path | None = None
    drift: Path | None = None
    overrides: Sequence[str] = ()
    only: Kind | None = None
    given: Mapping[Path, str] = field(default_factory=dict)
    """The texts of specs that are in no file."""

    @property
    def root(self) -> Path:
        return self.config.absolute().parent

    @property
    def given_config(self) -> set[str]:
        """The texts that `--set` puts in `system.config`."""
        document = Document(self.config, Node({}, Place("--set")), [])
        for assignment in self.overrides:
            with suppress(InputError):
                document.override(assignment)
        return set(_texts(document.node(("system", "config"))))

    def spec_path(self, kind: Kind) -> Path:
        return {"run": self.config, "seeds": self.seeds, "drift": self.drift}[kind] or self.root / f"{kind}.yaml"

    @property
    def policy_path(self) -> Path:
        return self.policy or self.root / "release.yaml"

    @property
    def recipe_policy_path(self) -> Path:
        """`policy` is the recipe's only when no run is compiled beside it."""
        if self.policy and self.only == "seeds":
            return self.policy
        usual = self.spec_path("seeds").with_name("recipe.yaml")
        return usual if usual.exists() else self.root / "release.yaml"


def _texts(node: Node | None) -> Iterator[str]:
    if node and isinstance(node.value, str):
        yield node.value
    for child in node.children.values() if node else ():
        yield from _texts(child)


@dataclass
class Compilation:
    sources: Sources
    plans: dict[Kind, Plan]
    invalid: list[Kind]
    """The kinds of plan that were asked for and do not compile."""
    diagnostics: list[Diagnostic]
    documents: dict[str, Document]

    def checked(self) -> "Compilation":
        if any(problem.severity == "error" for problem in self.diagnostics):
            raise InputError(self.diagnostics)
        return self

    @property
    def root(self) -> Path:
        return self.sources.root

    @property
    def run(self) -> RunPlan:
        plan = self.plans["run"]
        assert isinstance(plan, RunPlan)
        return plan

    @cached_property
    def digests(self) -> dict[str, str]:
        """Of every input, by its path."""
        return {item.path: item.digest for plan in self.plans.values() for item in plan.inputs}

    def name(self, path: Path) -> str:
        return relative(path, self.root)


def spec_kind(path: Path) -> Kind | Literal["policy"] | None:
    """What a file is, by its top-level keys."""
    document = Session(path.parent).load(path)
    keys = document.root.children if document else {}
    return next((kind for key, kind in _TELLING_KEYS.items() if key in keys), None)


def recognised(sources: Sources) -> Sources:
    """Lets `config` name a seeds or a drift spec, which is then compiled alone."""
    config = sources.config
    kind = None if sources.only or config.name == CONFIG_NAME else spec_kind(config)
    if kind == "seeds":
        return replace(sources, config=config.with_name(CONFIG_NAME), seeds=config, only=kind)
    if kind == "drift":
        return replace(sources, config=config.with_name(CONFIG_NAME), drift=config, only=kind)
    return sources


def compile_project(
    sources: Sources,
    kinds: Collection[Kind] | None = None,
) -> Compilation:
    """Compiles the given kinds of plan, or else every kind whose spec is there. One's errors stop no other."""
    if kinds is None:
        sources = recognised(sources)
        kinds = _wanted(sources)
    whole, plans = Session(sources.root), dict[Kind, Plan]()
    for kind in (kind for kind in KINDS if kind in kinds):
        session = Session(sources.root, documents=whole.documents, given=sources.given)
        plan: Plan | None
        if kind == "run":
            plan = compile_run(session, *load_run_specs(session, sources, sources.policy))
        elif kind == "seeds":
            plan = _compile_seeds(session, sources if "run" in kinds else replace(sources, only="seeds"))
        else:
            from oloproof_compiler.drift.plan import compile_drift

            plan = compile_drift(session, sources.spec_path("drift"))
        whole.problems += session.problems
        if plan:
            plans[kind] = plan
    invalid = [kind for kind in kinds if kind not in plans]
    return Compilation(sources, plans, invalid, whole.diagnostics(), whole.documents)


def _wanted(sources: Sources) -> list[Kind]:
    if sources.only:
        return [sources.only]
    named = {"run": sources.config.name != CONFIG_NAME, "seeds": sources.seeds, "drift": sources.drift}
    kinds = [kind for kind in KINDS if named[kind] or sources.spec_path(kind).exists()]
    # Only drift needs no oloproof.yaml. Asking for `run` is what reports that it is missing.
    return kinds if "drift" in kinds else ["run", *kinds]


def load_run_specs(session: Session, sources: Sources, policy: Path | None) -> tuple[Document | None, Document | None]:
    config = session.load(sources.config, "run `oloproof init` to start a project, or name the file with --config")
    if not (sources.config.exists() or config):
        return None, None
    release = session.load(policy or sources.root / "release.yaml", "it holds the rules; or name it with --policy")
    apply_overrides(session, sources.overrides, config, release)
    return config, release


def _compile_seeds(session: Session, sources: Sources) -> Plan | None:
    from oloproof_compiler.recipes.plan import compile_seeds

    if not (document := session.load(sources.spec_path("seeds"))):
        return None
    policy_path = sources.recipe_policy_path
    policy = session.load(policy_path, "name the recipe's policy with --policy")
    apply_overrides(session, sources.overrides if sources.only == "seeds" else (), None, policy)
    checkpoints = document.get("seeds", "checkpoints")
    config = release = None
    if isinstance(checkpoints, dict) and any(isinstance(value, dict) for value in checkpoints.values()):
        release_path = None if sources.only == "seeds" else sources.policy
        if release_path is None and not (sources.root / "release.yaml").exists():
            release_path = policy_path
        config, release = load_run_specs(session, sources, release_path)
    return compile_seeds(session, document, config, release, policy, Outline(sources.config, sources.overrides))
