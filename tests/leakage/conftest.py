import pytest


@pytest.fixture
def check(project):
    """Checks these inputs, with ids c0, c1 and so on, against training rows. The project has no model or policy."""

    def run(inputs, training, *flags, name="training.jsonl"):
        project.write("oloproof.yaml", {"dataset": "suite.jsonl"})
        project.write("suite.jsonl", [{"id": f"c{n}", "input": value} for n, value in enumerate(inputs)])
        if training is not None:
            project.write(name, training)
        return project.cli("leakage", "check", "--training", name, "--json", *flags)

    return run
