"""Projects whose outputs are given, for testing metrics."""

from support.project import Project

GIVEN = "def predict(case):\n    if case['out'] == 'raise':\n        raise ValueError\n    return case['out']\n"
APPROXIMATE = {"allow_approximate_methods": True}


def given(project: Project, expected, outputs, evaluators, rules=None, extra=None, policy=APPROXIMATE, **config):
    """An evaluator may be only its type. Without rules, one that only warns is put on the first."""
    evaluators = [{"type": each} if isinstance(each, str) else each for each in evaluators]
    first = evaluators[0].get("criterion", evaluators[0]["type"])
    suite = [
        {"input": {"n": n, "out": output}, "expected": {"y": label}, **(extra(n) if extra else {})}
        for n, (label, output) in enumerate(zip(expected, outputs, strict=True))
    ]
    rules = rules or [{"id": "r", "metric": first, "min": 0.01, "severity": "warn"}]
    return project.setup(suite, GIVEN, rules=rules, policy=policy, evaluators=evaluators, **config)


def estimates(project, *flags):
    run = project.cli("run", "--json", *flags)
    assert "metrics" in run.json, run.err
    return {name: metric["estimate"] for name, metric in run.json["metrics"].items()}
