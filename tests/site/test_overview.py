"""The overview says "ship" only when the newest evidence of every kind does."""

import json

import pytest

from support.pages import publish, read_page, run_folder
from support.project import cases
from support.waiting import wait_for

SEEDED = "def predict(case, config):\n    return {'label': 'b' if case['n'] < config.get('wrong', 0) else 'a'}\n"


def overview(project):
    site = publish(project)
    status, page = json.loads((site / "status.json").read_text()), read_page(site / "index.html")
    assert status["answer"] in page.text and status["answer"].lower() in (site / "badge.svg").read_text()
    assert status["ok"] or "Ready to ship" not in page.text or len(status["projects"]) > 1
    return status["answer"], page


def judge_recipe(project, *wrong):
    checkpoints = {f"s{seed}": {"config": {"wrong": count, "seed": seed}} for seed, count in enumerate(wrong)}
    rule = {"id": "recipe", "criterion": "correct", "min": 0.8}
    project.write("seeds.yaml", {"seeds": {"recipe": "net", "checkpoints": checkpoints, "rule": rule}})
    return project.cli("seeds", "seeds.yaml", "--policy", "release.yaml")


@pytest.fixture
def seeded(project):
    return project.setup(cases(100), SEEDED, policy={"allow_approximate_methods": True})


@pytest.mark.parametrize(
    ("wrong", "policy", "answer", "advice"),
    [
        (0, {}, "Ready to ship", "correct is 100.0%, and needs at least 80%"),
        (40, {}, "Do not ship", "Read the failing cases"),
        (10, {}, "Not enough evidence to ship", "more cases like these"),
        (40, {"warn_on": ["FAIL"]}, "Can ship, with warnings", "the rule needs at least 80%"),
        (0, {"leakage": "required"}, "Not enough evidence to ship", "oloproof leakage check"),
    ],
)
def test_the_answer_and_the_next_step(project, wrong, policy, answer, advice):
    project.setup(cases(50, wrong), policy=policy).cli("run")
    found, page = overview(project)
    assert found == answer and advice in page.text


def test_the_newest_gating_replaces_a_runs_own_verdict(project):
    project.setup(cases(45, 5), rules=[{"id": "accurate", "metric": "correct", "min": 0.5}]).cli("run")
    project.write("release.yaml", {"rules": [{"id": "accurate", "metric": "correct", "min": 0.99}]})
    assert project.cli("gate").code == 1
    assert overview(project)[0] == "Do not ship"
    project.cli("report", "--markdown", "report.md")
    assert "at least 99%" in (project.root / "report.md").read_text()


def test_a_leak_found_after_the_verdict_counts_until_a_clean_check_replaces_it(project):
    project.setup(policy={"leakage": "required"}).write("train.jsonl", [{"input": {"n": -2, "say": "a"}}])
    project.cli("leakage", "check", "--training", "train.jsonl", "--record")
    folder = run_folder(project)
    project.write("train.jsonl", cases(3))
    assert project.cli("leakage", "check", "--training", "train.jsonl", "--record").code == 3
    answer, page = overview(project)
    assert answer == "Do not ship" and "3 cases of the suite found in train.jsonl" in page.text
    assert "a later check found leakage" in read_page(project.root / "site" / folder / "index.html").text
    rows = [row for path in project.root.glob("site/leakage/*/index.html") for row in read_page(path).rows]
    assert ["c2", "Exact copy", "train.jsonl:3"] in rows
    project.write("train.jsonl", [{"input": {"n": -1, "say": "a"}}])
    assert project.cli("leakage", "check", "--training", "train.jsonl", "--record").code == 0
    assert overview(project)[0] == "Ready to ship"


def test_a_second_look_that_is_less_close_does_not_hide_a_leak(project):
    project.setup(policy={"leakage": "required"}).cli("run")
    project.write("train.jsonl", [{"input": {"n": 1.2, "say": "a"}}])
    check = ("leakage", "check", "--training", "train.jsonl", "--record")
    assert project.cli(*check, "--round", "0").code == 3
    project.cli(*check)
    assert overview(project)[0] == "Do not ship"


def test_a_store_of_leakage_checks_alone_says_nothing_about_shipping(project):
    project.setup().write("train.jsonl", [{"input": {"n": -1, "say": "a"}}])
    project.cli("leakage", "check", "--training", "train.jsonl", "--record")
    assert overview(project)[0] == "Not enough evidence to ship"


def test_a_failed_recipe_counts_and_its_runs_stay_out_of_the_history(seeded):
    seeded.cli("run")
    assert judge_recipe(seeded, 50, 52, 51).code == 1
    answer, page = overview(seeded)
    assert answer == "Do not ship" and "Seeds: Over seeds, correct is 49.0%" in page.text
    assert [row[1] for row in page.rows[1:]] == ["ALLOW"]
    grid = read_page(next(seeded.root.glob("site/seeds/*/index.html")))
    tallies = [(row[0], row[-1]) for row in grid.rows if row[-1].endswith(" of 3")]
    assert len(tallies) == 100 and tallies[:3] == [("c50", "1 of 3"), ("c51", "2 of 3"), ("c0", "0 of 3")]


def test_the_grid_of_seeds_does_not_hold_excluded_cases_against_the_recipe(project):
    suite = [{"id": f"c{n}", "input": {"n": n}, "expected": {"label": "ab"[n >= 60]}} for n in range(100)]
    recall = [{"type": "recall", "criterion": "correct", "field": "label", "positive": "a"}]
    judge_recipe(project.setup(suite, SEEDED, evaluators=recall), 1, 2, 3)
    grid = read_page(next(publish(project).glob("seeds/*/index.html")))
    assert "passes under no seed (1)" in grid.text and "Excluded under every seed (40)" in grid.text
    assert (grid.rows[-1][0], grid.rows[-1][-1]) == ("c99", "excluded")


def test_a_store_of_one_recipe(seeded):
    assert judge_recipe(seeded, 1, 2, 3).code == 0
    assert overview(seeded)[0] == "The recipe passes"


def test_a_blocked_comparison_counts_only_while_its_candidate_is_the_newest_run(seeded):
    seeded.cli("run")
    seeded.cli("run", "--set", "system.config.wrong=10")
    seeded.write("better.yaml", {"rules": [{"id": "better", "metric": "correct", "kind": "superiority"}]})
    assert seeded.cli("compare", "latest", "latest~1", "--policy", "better.yaml").code == 1
    assert overview(seeded)[0] == "Do not ship"
    assert ["c9", "Broken", "correct"] in read_page(next(seeded.root.glob("site/comparisons/*/index.html"))).rows
    seeded.cli("run")
    assert overview(seeded)[0] == "Ready to ship"


def test_an_interrupted_later_run_counts(project):
    project.setup().cli("run")
    project.write("app.py", "import time\ndef predict(case):\n    time.sleep(60)\n")
    process = project.spawn("run")
    wait_for(lambda: any(path.stat().st_size for path in project.root.glob(".oloproof/pending/*.journal")))
    process.terminate()
    process.communicate()
    answer, page = overview(project)
    assert answer == "Not enough evidence to ship" and "oloproof run --resume" in page.text


def test_drift_counts_and_an_outage_is_drawn_apart_from_it(project, serve):
    def saying(text):
        message = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        return lambda request: request.reply({"model": "m", "choices": [message]})

    server = serve(saying("the refund is on its way"))
    endpoint = {"base_url": server.url, "model": "m", "retries": 0}
    project.setup().write("drift.yaml", {"endpoint": endpoint, "probes": [{"id": "p", "prompt": "hi"}]})
    project.cli("run")
    assert project.cli("drift", "baseline").code == project.cli("drift", "check").code == 0
    assert overview(project)[0] == "Ready to ship"
    server.answer = lambda request: request.reply({"error": "out-private"}, 503)
    assert project.cli("drift", "check").code == 5
    assert "This is not drift" in overview(project)[1].text
    server.answer = saying("the parcel was lost forever, out-private")
    summary = project.cli("drift", "check", "--summary", "markdown")
    assert summary.code == 1 and "The model has drifted" in summary.out and "private" not in summary.out
    assert overview(project)[0] == "Do not ship" and b"private" not in b"".join(project.snapshot("site").values())
    marks = read_page(project.root / "site/drift/index.html").values("path", "class")
    assert [mark for mark in marks if mark.startswith("point")][:3] == ["point good", "point gap", "point bad"]
    pages = "".join(path.read_text() for path in publish(project, "--include-content").glob("drift/*/index.html"))
    assert "the <del>refund is on its way</del>" in pages and "the <ins>parcel was lost" in pages


def test_each_project_has_its_own_answer_and_history(project):
    project.setup(cases(10, 40), project="old/one").cli("run")
    project.setup(project="new").cli("run")
    assert overview(project)[0] == "1 of 2 projects needs attention"
    pages = [read_page(path) for path in project.root.glob("site/projects/*/index.html")]
    assert sorted([row[1] for row in page.rows[1:]] for page in pages) == [["ALLOW"], ["BLOCK"]]
