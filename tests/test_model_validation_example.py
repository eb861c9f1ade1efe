"""Every command of the example's guide, from an installed wheel."""

import json
import re

import pytest


def test_the_guide_runs_as_written(installed, tmp_path):
    assert installed.shell("oloproof init --example model-validation", tmp_path).code == 0
    shipped = (tmp_path / "data/suite.jsonl").read_text().splitlines()
    blocks = re.findall(r"```sh\n(.*?)```", (tmp_path / "README.md").read_text(), re.DOTALL)
    commands = "".join(blocks).splitlines()
    assert len(commands) > 15

    folder = tmp_path
    for command in commands:
        if command.startswith("cd "):
            folder = (folder / command.removeprefix("cd ")).resolve()
            continue
        outcome = installed.shell(command, folder)
        promised = re.search(r"# exit (\d)", command)
        assert outcome.code == (int(promised[1]) if promised else 0), (command, outcome.out, outcome.err)
        assert "warning" not in outcome.err, (command, outcome.err)

    loans = installed.shell("oloproof inspect latest --json", tmp_path).json["verdict"]
    rates = {metric["metric"]: metric["estimate"] for metric in loans["metrics"]}
    assert rates["correct"] == pytest.approx(0.9, abs=0.02)
    assert 0 < rates["flips_under_income_error_at_2"] < rates["flips_under_income_error_at_10"]
    assert {standing["state"] for standing in loans["standings"]} == {"declared"}

    plates = installed.shell("oloproof gate --json", tmp_path / "image").json
    _, blur, patch = plates["decisions"]
    assert (blur["state"], patch["reasons"]) == ("PASS", ["transform_changes_meaning"])
    assert blur["estimate"] > 0 and patch["estimate"] == pytest.approx(0.25, abs=0.07)
    assert "generated from the known geometry" in (tmp_path / "image/report.html").read_text()

    remade = (tmp_path / "data/suite.jsonl").read_text().splitlines()
    assert list(map(json.loads, remade)) == list(map(json.loads, shipped))
