"""Summaries, annotations and JUnit."""

from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from oloproof.console import Console
from oloproof_schema.errors import InputError
from support.project import ECHO, cases

HOSTILE = "<script>|`{{ x }}` @team ::error::%0A\x1b\x00\uffff ##[group] **b** [l](http://x)"


def on_github(repo):
    return {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(repo.root)}


def commands(outcome):
    return [line for line in (outcome.out + outcome.err).splitlines() if line.lstrip().startswith("::")]


def test_the_summary_puts_weakenings_first_and_keeps_text_as_text(repo):
    repo.setup([*cases(50), {**cases(51)[50], "id": HOSTILE}]).commit().setup(description=HOSTILE, project=HOSTILE)
    outcome = repo.cli("plan", "--dry-run", "--base", "main", "--summary", "markdown", env=on_github(repo))
    html = MarkdownIt().enable("table").render(outcome.out)
    assert outcome.out.startswith("### Oloproof plan: 1 change weakens the gate")
    assert html.index("cases.removed") < html.index("Other changes") < html.index("<table>")
    assert "&lt;script&gt;" in html
    assert not any(live in html for live in ("<script", "<strong>b", "<a ", "@team", "\x1b"))
    assert [line.partition("::Weakens")[0] for line in commands(outcome)] == [
        "::warning file=suite.jsonl,title=Oloproof"
    ]


def test_a_huge_summary_fits_a_comment(repo):
    rules = [{"id": f"rule-{number}", "metric": "correct", "min": 0.8} for number in range(900)]
    repo.setup(rules=rules).commit().setup(rules=[rule | {"min": 0.5} for rule in rules])
    outcome = repo.cli("plan", "--dry-run", "--base", "main", "--summary", "markdown", env=on_github(repo))
    assert len(outcome.out) < 65_000
    assert "900 changes weaken" in outcome.out
    assert len(commands(outcome)) == 10
    assert "891 more warnings" in commands(outcome)[-1]


def test_a_spec_that_does_not_compile_still_gives_a_summary(repo):
    outcome = repo.setup(sliecs=[]).cli("plan", "--dry-run", "--summary", "markdown")
    assert outcome.code == 2
    assert "could not make a plan" in outcome.out
    assert "`slices`" in outcome.out


def test_annotations_name_the_line_from_the_top_of_the_checkout(repo):
    inner = type(repo)(repo.root / "a,b")
    inner.setup().write("release.yaml", "rules:\n  - {id: accurate, metric: correct, min: 80}\n")
    outcome = inner.cli("validate", "--json", env=on_github(repo))
    assert outcome.json["exit_code"] == 2
    assert commands(outcome) == [
        "::error file=a%2Cb/release.yaml,line=2,col=42,endColumn=44,title=Oloproof"
        "::`min` must be between 0 and 1%0Awrite 80%25 as `0.8`"
    ]
    assert commands(inner.cli("validate")) == []


def test_a_weakening_is_annotated_on_its_line(repo):
    spec = "rules:\n  - {id: other, metric: correct, min: 0.1}\n  - id: accurate\n    metric: correct\n    min: %s\n"
    repo.setup().write("release.yaml", spec % 0.8)
    repo.commit().write("release.yaml", spec % 0.7)
    outcome = repo.cli("plan", "--dry-run", "--base", "main", "--fail-on-weakening", env=on_github(repo))
    assert commands(outcome)[0].startswith("::error file=release.yaml,line=5,")


def junit(project, *command):
    """The exit code, and what each test holds."""
    code = project.cli(*command, "--junit", "out/junit.xml").code
    root = ElementTree.parse(project.root / "out/junit.xml").getroot()
    tests = {case.get("name"): case[0].tag for case in root.iter("testcase")}
    assert int(root.get("failures")) == list(tests.values()).count("failure")
    return code, {name: "pass" if tag == "system-out" else tag for name, tag in tests.items()}


@pytest.mark.parametrize(
    ("suite", "policy", "code", "rule", "gate"),
    [
        (cases(50), {}, 0, "pass", "pass"),
        (cases(20, 30), {}, 1, "failure", "failure"),
        (cases(41, 9), {}, 3, "failure", "failure"),
        (cases(41, 9), {"warn_on": ["INSUFFICIENT_EVIDENCE"]}, 0, "skipped", "pass"),
        (cases(50), {"leakage": "required"}, 3, "failure", "failure"),
    ],
)
def test_junit_is_red_exactly_when_the_gate_blocks(project, suite, policy, code, rule, gate):
    project.setup(suite, policy=policy, project=HOSTILE)
    assert junit(project, "run") == (code, {"accurate": rule, "release gate": gate})


def test_junit_is_red_for_stale_evidence_and_for_a_policy_with_nothing_to_decide(project):
    project.setup().cli("run")
    project.write("suite.jsonl", cases(49))
    assert junit(project, "gate") == (3, {"accurate": "failure", "release gate": "failure"})
    project.setup(rules=[{"id": "better", "metric": "correct", "kind": "superiority"}])
    assert junit(project, "run") == (3, {"better": "failure", "release gate": "failure"})
    assert junit(project, "compare", "latest", "latest~1")[1] == {"better": "failure", "release gate": "failure"}


def test_junit_of_a_recipe(project):
    checkpoints = {f"s{number}": {"config": {"seed": number}} for number in range(3)}
    rule = {"id": "recipe", "criterion": "correct", "min": 0.8}
    project.setup(app=ECHO.replace("(case)", "(case, config)").replace("}", ", 'seed': config['seed']}"))
    project.write("seeds.yaml", {"seeds": {"recipe": "r", "checkpoints": checkpoints, "rule": rule}})
    assert junit(project, "seeds") == (4, {"recipe": "failure", "release gate": "failure"})


def test_junit_of_a_drift_check(project, serve):
    server = serve(lambda request: request.reply({"model": "m", "choices": [{"message": {"content": "oops"}}]}))
    probes = [{"id": "steady", "prompt": "a"}, {"id": "tone", "prompt": "b"}]
    project.write("drift.yaml", {"endpoint": {"base_url": server.url, "model": "m"}, "probes": probes})
    assert project.cli("drift", "baseline").code == 0
    probes[1]["banned"] = ["oops"]
    project.write("drift.yaml", {"endpoint": {"base_url": server.url, "model": "m"}, "probes": probes})
    assert junit(project, "drift", "check") == (1, {"steady": "pass", "tone": "failure", "release gate": "failure"})


def test_a_failure_replaces_an_earlier_report(project):
    console = Console()
    console.junit = project.root / "junit.xml"
    assert project.setup().cli("run", "--junit", console.junit).code == 0
    assert console.fail(InputError(HOSTILE)) == 2
    assert ElementTree.parse(console.junit).getroot().get("errors") == "1"
