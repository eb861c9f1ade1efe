"""Markdown for a pull request."""

import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from oloproof_reports.render.markdown import MarkdownWriter
from oloproof_reports.render.markdown_text import code, escape, within_limit
from oloproof_reports.render.plain_text import inert
from oloproof_reports.view.word_diff import marked_sides
from support.pages import Parsed
from support.project import cases

PIECES = [*"\\`*_[]()|~{}#<>&$!:@-+=. \n\x1b1aé", "&amp;", "<b>", "http://", "www.", "```", "{{", "1. ", "---"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


@pytest.mark.parametrize("write", [escape, code])
@given(text=TEXTS)
@example(text="-1")
@example(text="a\\|b")
def test_any_text_shows_as_written_in_a_line_and_in_a_cell(write, text):
    shown = " ".join(inert(text).split())
    line = Parsed(write(text), markdown=True)
    assert line.text == shown and {tag for tag, _ in line.elements} <= {"p", "code", "span"}
    assert Parsed(f"| a | b |\n|---|---|\n| {write(text)} | end |", markdown=True).rows[1] == [shown, "end"]


@pytest.mark.parametrize("text", ["@team", "#12", "GH-12", "https://e.test", "www.e.test", "a@e.test", ":smile:"])
def test_nothing_is_left_for_github_to_link(text):
    assert text not in escape(text).replace("\\", "")


def test_the_parts_of_a_diff_cannot_join_into_a_mention():
    before, _ = marked_sides("ask @team", "ask @ the team", 100)
    assert "@team" not in MarkdownWriter().inline(before)


def test_a_cut_closes_what_it_leaves_open():
    cut = within_limit("<details><summary>a</summary>\n\n```\n" + "😀 line\n" * 20_000 + "```\n</details>\n")
    assert 60_000 < len(cut.encode()) < 65_000
    assert re.search(r"line\n```\s+</details>\s+_The rest is left out", cut)
    assert within_limit("short") == "short"


def test_a_summary_of_many_rules_fits_and_leads_with_the_failure(project):
    rules = [{"id": f"r{n}", "metric": "correct", "min": 0.5, "description": "word " * 200} for n in range(300)]
    project.setup(cases(45, 5), rules=[*rules, {"id": "strict", "metric": "correct", "min": 0.99}])
    for command in ("run", "gate"):
        outcome = project.cli(command, "--summary", "markdown")
        page = Parsed(outcome.out, markdown=True)
        assert outcome.code == 1 and len(outcome.out) < 65_536 and "left out" in page.text
        assert page.text.startswith("❌ Release blocked Of 301 rules: 1 failed, 300 passed.")
        assert page.rows[1][:6] == ["❌ FAIL", "strict", "correct", "90.0%", "78.2% to 96.7%", "at least 99%"]


def test_summaries_of_a_comparison_and_a_recipe(project):
    app = "def predict(case, config):\n    return {'label': 'b' if case['n'] < config['wrong'] else 'a'}\n"
    project.setup(cases(100), app)
    for wrong in (20, 5, 6):
        project.cli("run", "--set", f"system.config.wrong={wrong}")
    project.write("better.yaml", {"rules": [{"id": "better", "metric": "correct", "kind": "superiority"}]})
    outcome = project.cli("compare", "latest", "latest~2", "--policy", "better.yaml", "--summary", "markdown")
    page = Parsed(outcome.out, markdown=True)
    assert outcome.code == 0 and page.text.startswith("✅ Candidate accepted")
    assert page.rows[-1][:4] + page.rows[-1][5:] == ["correct", "80.0%", "94.0%", "+14.0 points", "14", "0", "0"]

    checkpoints = {"a": "latest~2", "b": "latest~1", "c": "latest", "d": "failed"}
    rule = {"id": "recipe", "criterion": "correct", "min": 0.8}
    project.write("seeds.yaml", {"seeds": {"recipe": "net", "checkpoints": checkpoints, "rule": rule}})
    outcome = project.cli("seeds", "seeds.yaml", "--policy", "release.yaml", "--summary", "markdown")
    page = Parsed(outcome.out, markdown=True)
    assert outcome.code == 4 and page.text.startswith("🔍 The recipe needs review")
    assert [row[1] for row in page.rows[2:]] == ["80.0%", "95.0%", "94.0%", "none"]
    assert "Training failed" in page.text and "differs between seeds for 15 of 100 cases" in page.text
