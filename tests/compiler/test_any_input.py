"""Whatever a file holds, the answer is a result or a diagnostic. `project.cli` fails on an internal error."""

import json
import resource

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from support.specs import ODD_VALUES, POLICY, PROJECT, SPEC_DOCUMENTS, mutated, paths_of

one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=6,
)


def answers_properly(project):
    outcome = project.cli("validate", "--json")
    errors = [problem for problem in outcome.json["diagnostics"] if problem["severity"] == "error"]
    assert outcome.code == (2 if errors else 0)
    assert all(problem["file"] for problem in errors)


@pytest.mark.parametrize(("name", "document"), SPEC_DOCUMENTS)
@one_folder
@given(data=st.data())
def test_a_spec_with_any_value_anywhere(project, name, document, data):
    path = data.draw(st.sampled_from(list(paths_of(document))))
    project.setup().write(f"{name}.yaml", mutated(document, path, data.draw(st.sampled_from(ODD_VALUES) | values)))
    answers_properly(project)


@one_folder
@given(st.data())
def test_a_spec_with_any_text_spliced_in(project, data):
    name, document = data.draw(st.sampled_from([("oloproof.yaml", PROJECT), ("release.yaml", POLICY)]))
    text = json.dumps(document, indent=1)
    at = data.draw(st.integers(0, len(text)))
    splice = data.draw(st.text("&*!|>%@`'\"{}[]:,-?#<\\ \t\r\na1\0\x85\u2028", max_size=5))
    project.setup().write(name, (text[:at] + splice + text[at + 1 :]).encode())
    answers_properly(project)


@one_folder
@given(
    st.lists(st.dictionaries(st.sampled_from(["id", "input", "expected", "metadata", "group_id", "input.a"]), values))
)
def test_any_records(project, rows):
    project.setup(rows, evaluators=[{"type": "exact_match", "criterion": "correct"}], slices=["metadata"])
    answers_properly(project)


@one_folder
@given(
    st.sampled_from(["csv", "json", "jsonl"]), st.text('a1,;.-e"\n\r\t {}[]:\0é', max_size=30), st.binary(max_size=2)
)
def test_any_bytes_as_a_suite(project, suffix, text, tail):
    project.setup(dataset=f"any.{suffix}", evaluators=[{"type": "exact_match", "criterion": "correct"}])
    project.write(f"any.{suffix}", (b"input,expected\n" if suffix == "csv" else b"") + text.encode() + tail)
    answers_properly(project)


def aliases():
    return "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


@pytest.mark.parametrize(
    ("name", "content", "limit"),
    [
        ("oloproof.yaml", lambda: "#" * 5_000_001, "5 MB"),
        ("oloproof.yaml", aliases, "1,000,000 nodes"),
        ("oloproof.yaml", lambda: "a: " + "[" * 100_000, "nesting is over the limit of 100"),
        ("suite.jsonl", lambda: '{"input": ' + "[" * 101 + "]" * 101 + "}", "nesting is over the limit of 100"),
        ("suite.jsonl", lambda: "[" * 1_000_000, "nesting is over the limit of 100"),
        ("suite.jsonl", None, "64 MB"),
        ("suite.csv", None, "64 MB"),
    ],
)
def test_limits_are_refused_under_a_memory_cap(project, name, content, limit):
    project.setup(dataset=name if name.startswith("suite") else "suite.jsonl")
    if content:
        project.write(name, content().encode())
    else:
        with project.write(name, "input\nx" if "csv" in name else '{"input": "').open("ab") as sparse:
            sparse.truncate(4_000_000_000)
    assert_refused_under_a_cap(project, limit)


def test_an_oversized_image_is_refused_under_a_memory_cap(project):
    Image.new("1", (10_001, 10_000)).save(project.root / "huge.png")
    project.setup(
        [{"input": {"image": "huge.png"}}],
        metamorphic={"transforms": [{"name": "blur", "field": "image", "perturb": {"kind": "blur"}}]},
        evaluators=[
            {"type": "metamorphic_relation", "criterion": "correct", "relation": "same_label", "transform": "blur"}
        ],
    )
    assert_refused_under_a_cap(project, "100 megapixels")


def assert_refused_under_a_cap(project, limit):
    cap = (700_000_000,) * 2
    with project.spawn(
        "run", env={"OPENBLAS_NUM_THREADS": "1"}, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, cap)
    ) as run:
        assert limit in run.communicate(timeout=120)[1]
    assert run.returncode == 2
