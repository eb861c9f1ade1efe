"""This module is `oloproof drift`, the command to record a hosted model's answers, and notice when they change."""

from argparse import ArgumentParser
from heapq import merge
from itertools import islice
from pathlib import Path

from oloproof.invocation import FORMAT_FLAGS, Invocation, add_flags, count
from oloproof_compiler.drift.plan import compile_baseline, compile_drift
from oloproof_compiler.session import Session
from oloproof_reports.drift.summary import drift_summary, endpoints_summary, history_text, recording_summary
from oloproof_runtime.drift.history import checks_of
from oloproof_schema.drift.plan import DriftPlan
from oloproof_schema.drift.record import DriftCheck, DriftResult, EndpointResults, Recording, check_json
from oloproof_schema.errors import Exit

_SPEC_NAME = "drift.yaml"


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")

    def action(name: str, purpose: str) -> ArgumentParser:
        added = actions.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.", allow_abbrev=False)
        added.add_argument("--config", type=Path, metavar="FILE", help=f"the probes' spec (default: {_SPEC_NAME})")
        add_flags(added, "--store")
        return added

    add_flags(action("check", "compare fresh answers with the baseline, and store the result"), *FORMAT_FLAGS)
    baseline = action("baseline", "record the model's answers, in place of those recorded before")
    baseline.add_argument("--probe", action="append", default=[], metavar="ID", help="only this probe; repeatable")
    baseline.add_argument("--endpoint", action="append", default=[], metavar="NAME", help="only this one; repeatable")
    baseline.add_argument("--add", action="store_true", help="keep the recorded answers, and add to them")
    baseline.add_argument("--prune", action="store_true", help="drop the entries of probes that are gone")
    add_flags(baseline, "--json")
    history = action("history", "list the stored checks, newest first")
    history.add_argument("--limit", type=count, default=20, metavar="N", help="how many; 0 is all (default 20)")
    add_flags(history, "--json")


def main(call: Invocation) -> int:
    args = call.args
    path: Path = args.config or Path(_SPEC_NAME)
    path = args.config = (path / _SPEC_NAME if path.is_dir() else path).absolute()
    session = Session(path.parent, store_is_elsewhere=path.parent.resolve() not in call.store.path.resolve().parents)
    if args.action == "history":
        return _history(call, compile_drift(session, path))
    if args.action == "check":
        plan = session.checked(compile_drift(session, path))
    else:
        plan = session.checked(compile_baseline(session, path, args.probe, args.add, args.prune, args.endpoint))
    call.console.diagnostics(session.diagnostics())
    if plan.spec.endpoints:
        return call.deliver(call.execute(plan, EndpointResults), endpoints_summary)
    if args.action == "check":
        return call.deliver(call.execute(plan, DriftResult), drift_summary)
    return call.deliver(call.execute(plan, Recording), recording_summary)


def _history(call: Invocation, plan: DriftPlan | None) -> int:
    """Without a spec to say whose, it lists everyone's."""
    histories = [checks_of(call.store, plan, target) for target in plan.spec.targets] if plan else []
    own = merge(*histories, key=lambda stored: stored.record.created_at, reverse=True)
    newest_first = own if plan else call.store.records(DriftCheck)[::-1]
    checks = list(islice(newest_first, call.args.limit or None))
    document = {"checks": list(map(check_json, checks))}
    call.console.result(document, lambda: history_text(checks))
    return Exit.ALLOWED
