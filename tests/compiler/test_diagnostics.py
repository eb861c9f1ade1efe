import pytest

from support.project import cases

CONFIG = """\
project: test
dataset: suite.jsonl
system:
  callable: app:predict
evaluators:
  - {type: exact_match, criterion: correct, field: label}
"""


def problems(project, *flags):
    return project.cli("validate", "--json", *flags).json["diagnostics"]


def summary(problem):
    return f"{problem['file']}:{problem['line']}:{problem['column']} {problem['message']} | {problem['hint']}"


def test_three_mistakes_in_one_rule_come_in_one_pass_with_carets(project):
    project.setup().write("release.yaml", "rules:\n  - id: r\n    metric: corect\n    min: 80\n    mni: 0.8\n")
    outcome = project.cli("validate")
    assert outcome.code == 2
    assert outcome.err.strip() == "\n".join(
        [
            "error: no evaluator gives the metric `corect`",
            " --> release.yaml:3:13",
            "  |",
            "3 |     metric: corect",
            "  |             ^^^^^^",
            "  = help: did you mean `correct`?",
            "",
            "error: `min` must be between 0 and 1",
            " --> release.yaml:4:10",
            "  |",
            "4 |     min: 80",
            "  |          ^^",
            "  = help: write 80% as `0.8`",
            "",
            "error: unknown key `mni`",
            " --> release.yaml:5:5",
            "  |",
            "5 |     mni: 0.8",
            "  |     ^^^",
            "  = help: did you mean `min`?",
            "",
            "Found 3 errors.",
        ]
    )


def test_every_file_is_reported_at_once(project):
    project.setup(
        [*cases(3), {"id": "c1", "input": 1, "expectd": 2}], rules=[{"id": "r", "metric": "nope", "min": 0.5}]
    )
    project.write("oloproof.yaml", CONFIG.replace("app:predict", "app:predcit") + "slice: []\n")
    found = list(map(summary, problems(project)))
    assert len(found) == 5
    for part in ("`slices`", "`predict`", "`nope`", "suite.jsonl:4:27 unknown key `expectd`", "line 2 and line 4"):
        assert any(part in line for line in found), found


@pytest.mark.parametrize(
    ("old", "new", "wanted"),
    [
        ("exact_match", "exactmatch", ":6:12 unknown type `exactmatch` | did you mean `exact_match`?"),
        ("type:", "typ:", ":6:6 unknown key `typ` | did you mean `type`?"),
        ("criterion", "criteria", ":6:25 unknown key `criteria` | did you mean `criterion`?"),
        ("field: label", "field: lable", ":6:52 no case has `expected.lable` | did you mean `label`?"),
        ("field: label", "field: label, strip: yes", "`strip` must be `true` or `false`, not the text `yes`"),
        ("suite.jsonl", "suit.jsonl", ":2:10 there is no file `suit.jsonl` | did you mean `suite.jsonl`?"),
        ("suite.jsonl", "{path: suite.jsonl, expcted: [a]}", "unknown key `expcted` | did you mean `expected`?"),
        ("app:predict", "apps:predict", "there is no module `apps` | did you mean `app`?"),
        ("app:predict", "app.predict", "`module:function`"),
        ("app:predict", "app:predict\n  recorded: suite.jsonl", "`callable`, `recorded` cannot be used together"),
        ("callable: app:predict", "name: x", ":3:1 `system`: needs one of"),
        ("callable: app:predict", "http: {url: example.com}", "not a web address"),
        ("callable: app:predict", "chat: {prompt: 'Say {sai}'}", "no case has `input.sai` | did you mean `say`?"),
        ("callable: app:predict", "chat: {prompt: Hello}", "the same for every case"),
        ("project: test\n", "", "`project` is missing"),
        ("project: test", "project: test\nslices: [region]", "did you mean `metadata.region`?"),
        ("project: test", "project: test\nslices: [metadata.region]", "no case has `metadata.region`"),
        ("project: test", "project: test\nconcurrency: {system: 0}", "`system` must be at least 1"),
        ("label}", "label}\n  - {type: contains, criterion: correct}", "`correct` is already used on line 6"),
        ("exact_match,", "regex, pattern: '(',", "invalid regular expression"),
        ("exact_match,", "json_schema, schema: {type: obj},", "invalid JSON Schema"),
        ("exact_match,", "json_schema, schema: {$ref: 'other.json'},", "never fetched"),
        ("  callable", "\tcallable", "spaces, not tabs"),
        ("project: test", "project: 'test", ":1:10 invalid YAML"),
        ("project: test", "project: !!python/name:os.system x", "is not supported"),
        ("label}", "label}\n---\nproject: again", "second YAML document"),
    ],
)
def test_one_mistake_gives_one_error(project, old, new, wanted):
    project.setup().write("oloproof.yaml", CONFIG.replace(old, new))
    (found,) = map(summary, problems(project))
    assert wanted in found


def test_a_repeated_key_names_both_lines_and_merges_still_load(project):
    project.setup().write("release.yaml", "rules:\n  - id: r\n    metric: correct\n    min: 0.8\n    min: 0.1\n")
    assert problems(project)[0]["message"] == "`min` is given twice, on line 4 and line 5"
    project.write("release.yaml", "rules:\n  - &a {id: r, metric: correct, min: 0.8}\n  - {id: s, <<: *a}\n")
    rules = project.cli("plan", "--dry-run", "--json").json["steps"][-1]["policy"]["rules"]
    assert [(rule["id"], rule["min"]) for rule in rules] == [("r", 0.8), ("s", 0.8)]


def test_scalars_mean_what_they_say(project):
    config = "{map: {yes: no}, scale: 1e-3, day: 2026-01-02, code: 00123, 1: &t true, again: *t, version: 2}"
    project.setup().write("oloproof.yaml", CONFIG.replace("system:", f"system:\n  version: 1.10\n  config: {config}"))
    system = project.cli("plan", "--dry-run", "--json").json["steps"][1]["system"]
    assert system["version"] == "1.10"
    assert system["config"] == {
        "map": {"yes": "no"},
        "scale": 0.001,
        "day": "2026-01-02",
        "code": "00123",
        "1": True,
        "again": True,
        "version": 2,
    }


def test_a_rule_that_can_never_pass_is_a_warning(project):
    outcome = project.setup(rules=[{"id": "r", "metric": "correct", "min": 0.99}]).cli("validate")
    assert outcome.code == 0
    assert "warning: this rule can never pass on 50 cases" in outcome.err
    assert "needs 368 cases" in outcome.err


def test_a_literal_secret_is_refused_without_being_shown(project):
    system = {"http": {"url": "https://example.com", "headers": {"Authorization": "Bearer sk-literal"}}}
    outcome = project.setup(system=system).cli("plan")
    assert outcome.code == 2
    assert "sk-literal" not in outcome.out + outcome.err


@pytest.mark.parametrize(
    ("assignment", "wanted"), [("system.nme=x", "`name`"), ("system", "KEY=VALUE"), ("rules.4.min=1", "no item")]
)
def test_a_bad_override_points_at_the_flag(project, assignment, wanted):
    (found,) = map(summary, problems(project.setup(), "--set", assignment))
    assert found.startswith("--set:1")
    assert wanted in found
