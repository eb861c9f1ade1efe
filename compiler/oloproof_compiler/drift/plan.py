"""This module compiles `drift.yaml` to the plan of a check, or of recording a baseline."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oloproof_compiler.document import Document
from oloproof_compiler.drift.baseline_path import baseline_path
from oloproof_compiler.drift.checks import check_probes, check_watched, embedding_endpoint, plan_test
from oloproof_compiler.runs.outline import owner_of
from oloproof_compiler.session import Session
from oloproof_compiler.systems.network import Network
from oloproof_compiler.systems.prompt_files import with_prompt_files
from oloproof_files.baseline import read_baseline
from oloproof_files.paths import relative
from oloproof_schema.drift.baseline import Entry
from oloproof_schema.drift.plan import (
    DriftPlan,
    DriftStep,
    EmbedStep,
    ProbeStep,
    RecordBaselineStep,
    SecondLookStep,
    TableStep,
    most_further_calls,
)
from oloproof_schema.drift.spec import DriftSpec
from oloproof_schema.errors import Diagnostic, counted, listed, suggest
from oloproof_schema.names import CONFIG_NAME
from oloproof_schema.plan import Calls
from oloproof_schema.record import Owner
from oloproof_schema.systems.endpoint import EndpointSpec
from oloproof_stats.drift_power import MOST_SECOND_LOOKS


@dataclass
class _Checked:
    document: Document
    spec: DriftSpec
    entries: dict[str, dict[str, Entry]]
    """By target, as are the `embeddings`."""
    network: Network
    embeddings: dict[str, EndpointSpec | None]

    def plan(self, session: Session, chains: list[list[Any]]) -> DriftPlan:
        """`chains` holds each target's steps."""
        steps = [step for chain in chains for step in chain]
        if self.spec.endpoints:
            ends, summary = [chain[-1].id for chain in chains], f"gather {counted(len(chains), 'endpoint')}"
            steps.append(
                TableStep(id="table", needs=ends, summary=summary, targets=[chain[-1].target for chain in chains])
            )
        calls = sum(step.most_calls for step in steps if isinstance(step, ProbeStep | SecondLookStep))
        project, spec_file = _owner(self.document, self.spec, session.store_is_elsewhere)
        return DriftPlan(
            project=project,
            spec_file=spec_file,
            description=self.spec.description,
            inputs=session.inputs,
            calls=Calls(system=calls),
            hosts=sorted(self.network.hosts),
            secrets=sorted(self.network.secrets),
            spec=self.spec,
            steps=steps,
        )


def _owner(document: Document, spec: DriftSpec, store_is_elsewhere: bool) -> Owner:
    """A spec that names no project is of the one beside it. With none there, its folder tells it apart."""
    path = document.path.absolute()
    if document.get("project"):
        return Owner(spec.project, path.name)
    beside = Session(path.parent).load(path.with_name(CONFIG_NAME))
    if beside and (project := owner_of(beside).project):
        return Owner(project, path.name)
    outside_git = path.parent.parent if store_is_elsewhere else path.parent
    top = next((folder for folder in path.parents if (folder / ".git").exists()), outside_git)
    return Owner(spec.project, relative(path, top))


def compile_drift(session: Session, path: Path) -> DriftPlan | None:
    if not (checked := _load(session, path)):
        return None
    return checked.plan(session, [_check_steps(checked, target) for target in checked.spec.targets])


def _named(name: str, target: str) -> dict[str, Any]:
    return {"id": f"{name}:{target}" if target else name, "target": target}


def _check_steps(checked: _Checked, target: str) -> list[Any]:
    spec, entries = checked.spec.of(target), checked.entries[target]
    samples = {probe.id: spec.samples.check if probe.id in entries else spec.samples.baseline for probe in spec.probes}
    if orphans := [probe for probe in entries if probe not in samples]:
        message = f"the baseline has answers for {listed(orphans)}, which no probe checks"
        checked.document.report(("probes",), message, "`drift baseline --prune` drops them", severity="warning")
    second_looks, floor_alone = plan_test(checked.document, spec, entries)
    further = most_further_calls(second_looks, MOST_SECOND_LOOKS)
    new = len(samples.keys() - entries.keys())
    summary = f"ask {counted(len(samples), 'probe')}, in {counted(sum(samples.values()), 'call')}"
    if new:
        summary += f"; {new:,} with no baseline yet ({counted(len(samples) * spec.samples.check, 'call')} after that)"
    fewest_answers = dict.fromkeys(floor_alone, 1) | dict.fromkeys(second_looks, 2)
    steps: list[Any] = [ProbeStep(**_named("probe", target), summary=summary, samples=samples, baseline=fewest_answers)]

    def then(step_type: type[SecondLookStep | EmbedStep | DriftStep], name: str, summary: str, **fields: Any) -> None:
        steps.append(step_type(**_named(name, target), needs=[steps[-1].id], summary=summary, **fields))

    summary = f"ask again any probe whose answers are all unusual, in at most {counted(further, 'call')}"
    if not further:
        summary = "take no second look, since no probe has a baseline large enough"
    then(SecondLookStep, "second-look", summary, samples=second_looks, most_probes=MOST_SECOND_LOOKS)
    if embeddings := checked.embeddings[target]:
        summary = f"embed the baseline and fresh answers with {embeddings.model}"
        then(EmbedStep, "embed", summary, endpoint=embeddings)
    summary = f"decide at alpha {spec.alpha:g}, with a {spec.similarity.method} floor of {spec.similarity.floor:g}"
    then(DriftStep, "drift", summary, floor_alone=floor_alone)
    return steps


def compile_baseline(
    session: Session,
    path: Path,
    chosen: Sequence[str] = (),
    add: bool = False,
    prune: bool = False,
    endpoints: Sequence[str] = (),
) -> DriftPlan | None:
    """With none chosen, every probe is recorded, unless the command is only to prune."""
    if not (checked := _load(session, path)):
        return None
    ids = [probe.id for probe in checked.spec.probes]
    session.problems += [Diagnostic(f"there is no probe `{c}`", hint=suggest(c, ids)) for c in chosen if c not in ids]
    wanted = set(chosen or (() if prune and not add else ids))
    known = checked.spec.endpoints or {}
    session.problems += [
        Diagnostic(f"there is no endpoint `{name}`", hint=suggest(name, known))
        for name in endpoints
        if name not in known
    ]
    targets = [target for target in checked.spec.targets if target in endpoints or not endpoints]
    chains = [_recording_steps(checked, target, wanted, add, prune) for target in targets]
    return None if session.failed else checked.plan(session, chains)


def _recording_steps(checked: _Checked, target: str, wanted: set[str], add: bool, prune: bool) -> list[Any]:
    spec, entries = checked.spec.of(target), checked.entries[target]
    for index, probe in enumerate(spec.probes):
        if add and probe.id in wanted and probe.id in entries and entries[probe.id].turns not in (None, probe.turns):
            message = f"the baseline of `{probe.id}` answers another prompt, so --add would mix the two"
            checked.document.report(("probes", index, "id"), message, f"replace it: `--probe {probe.id}` without --add")
    if not add:
        plan_test(checked.document, spec, {probe: entry for probe, entry in entries.items() if probe not in wanted})
    samples = {probe.id: spec.samples.baseline for probe in spec.probes if probe.id in wanted}
    ask = ProbeStep(**_named("probe", target), summary=f"ask {counted(len(samples), 'probe')}", samples=samples)
    summary = f"write {spec.baseline}"
    return [ask, RecordBaselineStep(**_named("record", target), needs=[ask.id], summary=summary, add=add, prune=prune)]


def _load(session: Session, path: Path) -> _Checked | None:
    document = session.load(path, "start one with `oloproof init --example llm-drift`, or name the file")
    if not document:
        return None
    for index in document.indices("probes"):
        document.keep_as_written("probes", index, "id")
        for key in ("required_keys", "banned", "required_substrings"):
            document.keep_as_written("probes", index, key)
            for item in document.indices("probes", index, key):
                document.keep_as_written("probes", index, key, item)
    spec = document.validate(DriftSpec)
    check_probes(document)
    if spec is None:
        return None
    network = Network()
    check_watched(session, document, spec, network)
    embeddings = {target: embedding_endpoint(document, spec.of(target), network) for target in spec.targets}
    session.read_spec(document, spec)
    probes = [with_prompt_files(session, document, ("probes", i), probe) for i, probe in enumerate(spec.probes)]
    spec = spec.model_copy(update={"probes": probes, "baseline": relative(baseline_path(path, spec), session.root)})
    entries = {target: _read_entries(session, spec.of(target).baseline) for target in spec.targets}
    return None if session.failed else _Checked(document, spec, entries, network, embeddings)


def _read_entries(session: Session, name: str) -> dict[str, Entry]:
    with session.reading_data():
        if baseline := read_baseline(session.root / name, name):
            # By meaning, so that the line endings of a checkout do not count.
            session.add_input(name, "spec", baseline.digest())
            return baseline.entries()
    return {}
