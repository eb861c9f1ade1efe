from argparse import ArgumentParser, Namespace
from pathlib import Path

from oloproof import options
from oloproof.console import Console
from oloproof_compiler.policy_file import compile_policy
from oloproof_reports.terminal.comparison import comparison_text
from oloproof_runtime.comparing import compare
from oloproof_runtime.measured import Measured
from oloproof_runtime.store.runs import find_run


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("candidate", metavar="CANDIDATE", help="the new run: latest, latest~N or a run id's start")
    parser.add_argument("baseline", metavar="BASELINE", help="the run to measure it against")
    parser.add_argument("--policy", type=Path, metavar="FILE", help="the rules (default: release.yaml)")
    options.add_config(parser)
    options.add_store(parser)
    options.add_formats(parser)


def main(args: Namespace, console: Console) -> int:
    store, root = options.store_of(args), options.config_of(args).absolute().parent
    candidate, baseline = (Measured.of(store, find_run(store, ref)) for ref in (args.candidate, args.baseline))
    policy = compile_policy(args.policy or root / "release.yaml", candidate.run.metrics)
    stored, case_ids = compare(candidate, baseline, policy, root)
    comparison = stored.record
    document = {
        "run_id": candidate.id,
        "baseline_run_id": baseline.id,
        **comparison.verdict.plain(),
        "changes": [
            {"metric": c.metric.name, "candidate": c.candidate, "baseline": c.baseline, **case_ids[c.metric.name]}
            for c in comparison.changes
        ],
    }
    options.publish(args, console, stored, None, document, lambda: comparison_text(comparison, case_ids, console.style))
    return comparison.verdict.exit_code
