from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from oloproof import api, options
from oloproof.console import Console
from oloproof_compiler.drift_plan import compile_baseline, compile_drift
from oloproof_compiler.session import Session
from oloproof_reports.terminal.drift import check_text, history_text, recording_text
from oloproof_schema.canonical import decode
from oloproof_schema.errors import Exit, InputError
from oloproof_schema.evidence.drift import DriftCheck, ProbeTexts, Recording
from oloproof_schema.plans.drift import DriftPlan

if TYPE_CHECKING:
    from oloproof_runtime.context import Context

_SPEC_NAME = "drift.yaml"


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")

    def action(name: str, purpose: str) -> ArgumentParser:
        added = actions.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.", allow_abbrev=False)
        added.add_argument("--config", type=Path, metavar="FILE", help=f"the probes' spec (default: {_SPEC_NAME})")
        options.add_store(added)
        return added

    options.add_formats(action("check", "compare fresh answers with the baseline, and store the result"))
    baseline = action("baseline", "record the model's answers, in place of those recorded before")
    baseline.add_argument("--probe", action="append", default=[], metavar="ID", help="only this probe; repeatable")
    baseline.add_argument("--add", action="store_true", help="keep the recorded answers, and add to them")
    baseline.add_argument("--prune", action="store_true", help="drop the entries of probes that are gone")
    options.add_json(baseline)
    history = action("history", "list the stored checks, newest first")
    history.add_argument("--limit", type=options.count, default=20, metavar="N", help="how many; 0 is all (default 20)")
    options.add_json(history)


def main(args: Namespace, console: Console) -> int:
    path: Path = args.config or Path(_SPEC_NAME)
    path = (path / _SPEC_NAME if path.is_dir() else path).absolute()
    return {"check": _check, "baseline": _baseline, "history": _history}[args.action](args, console, path)


def _check(args: Namespace, console: Console, path: Path) -> int:
    session = Session(path.parent)
    context = _execute(compile_drift(session, path), session, args, console)
    stored = context.stored(DriftCheck)
    check = stored.record

    def text() -> str:
        texts = decode(context.store.read(check.texts))
        return check_text(stored, {p: ProbeTexts.model_validate(texts[p]) for p in texts}, console.style)

    options.publish(args, console, stored, None, {"check_id": stored.id, **check.plain()}, text)
    return check.exit_code


def _baseline(args: Namespace, console: Console, path: Path) -> int:
    session = Session(path.parent)
    plan = compile_baseline(session, path, args.probe, args.add, args.prune)
    recording: Recording = _execute(plan, session, args, console).outcomes["record"]
    console.result(recording.plain(), lambda: recording_text(recording, console.style))
    return recording.exit_code


def _execute(plan: DriftPlan | None, session: Session, args: Namespace, console: Console) -> "Context":
    if plan is None:
        raise InputError(session.diagnostics())
    console.diagnostics(session.diagnostics())
    from oloproof_runtime.executor import execute

    with options.execution(args, console) as execution:
        store = api.open_store(session.root, args.store)
        return execute(plan, session.root, store, execution, writes=args.action == "check")


def _history(args: Namespace, console: Console, path: Path) -> int:
    store = api.open_store(path.parent, args.store)
    newest = store.headings(DriftCheck.folder)[::-1][: args.limit or None]
    checks = [store.load(DriftCheck, heading.id) for heading in newest]
    document = {"checks": [{"check_id": stored.id, **stored.record.plain()} for stored in checks]}
    console.result(document, lambda: history_text(checks))
    return Exit.ALLOWED
