"""The tabular example, by its README."""

import subprocess
import sys

from support.pages import publish, read_page


def test_the_example_goes_from_init_to_a_site(project):
    assert project.cli("init", "--example", "tabular").out.endswith("python train.py\n")
    subprocess.run([sys.executable, "train.py"], cwd=project.root, check=True)
    run = project.cli("run", "--json")
    assert (run.code, [each["kind"] for each in run.json["decisions"]]) == (0, ["interval", "gap", "superiority"])
    assert "Ready to ship" in read_page(publish(project) / "index.html").text
    assert project.cli("run", "--set", "system.model=models/production.joblib").code in (1, 3)
