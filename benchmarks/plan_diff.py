"""Times `plan --dry-run --base` beside a plain `plan --dry-run`.

python benchmarks/plan_diff.py [CASES ...]
"""

import subprocess
import sys
from tempfile import TemporaryDirectory

from harness import OLOPROOF, timed
from workload import SPECS, loan_cases, write_project, write_rows

PLAN = [OLOPROOF, "plan", "--dry-run"]


def without_ids(cases):
    return ({"input": case["input"], "expected": case["expected"]} for case in cases)


def thinned(cases):
    """One case in a hundred is removed, and one in a hundred has another answer."""
    return (
        case | {"expected": {"label": "refer"}} if number % 100 == 1 else case
        for number, case in enumerate(cases)
        if number % 100
    )


def saved_anew(cases):
    """The worst case: no row has the bytes that it had."""
    return (case | {"input": {"features": dict(reversed(case["input"]["features"].items()))}} for case in cases)


def commit(folder, cases):
    (folder / "release.yaml").write_text(SPECS["release.yaml"])
    write_rows(folder / "suite.jsonl", cases)
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "--allow-empty", "--message", "Base"]):
        subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True)


def measure(count):
    # The cases are streamed, because a child's peak memory starts from its parent's.
    def cases():
        return loan_cases(count)

    branches = {
        "a lower threshold": (cases(), cases()),
        "and 1% of cases removed and 1% edited": (cases(), thinned(cases())),
        "the same, without ids": (without_ids(cases()), without_ids(thinned(cases()))),
        "the same, with every row's keys reordered": (cases(), saved_anew(thinned(cases()))),
    }
    with TemporaryDirectory() as scratch:
        folder = write_project(scratch, count)
        print(f"{count:,} cases, no base: {timed(PLAN, folder)}")
        for name, (base, head) in branches.items():
            commit(folder, base)
            write_rows(folder / "suite.jsonl", head)
            (folder / "release.yaml").write_text(SPECS["release.yaml"].replace("0.5", "0.4"))
            timing = timed([*PLAN, "--base", "HEAD", "--fail-on-weakening"], folder, allowed=(4,))
            print(f"{count:,} cases, {name}: {timing}")


if __name__ == "__main__":
    for count in map(int, sys.argv[1:] or (20_000, 200_000)):
        measure(count)
