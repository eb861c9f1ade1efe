"""Cases inside documents and transcripts."""

import json
import textwrap
from random import Random

import pandas as pd
import pytest

from oloproof_runtime.leakage import parts, spreading

QUESTIONS = [
    "A baker sells 14 loaves on Monday and twice as many on Tuesday, then gives a third away. How many remain?",
    "The ferry leaves the island every 45 minutes from dawn, so when does the seventh crossing reach port?",
    "Explain why copper roofs turn green after some years in salty air, and whether the layer protects the metal below",
]
CASES = [{"question": text} for text in QUESTIONS]
FILLER = "Nothing of interest happens in this paragraph, which only takes up room on the page. " * 12
HINDI = "भारत की सबसे लंबी नदी कौन सी है और वह किन राज्यों से होकर समुद्र तक पहुँचती है"
CHINESE = "一辆汽车每小时行驶六十公里，三小时后它离出发地有多远？"


def page(text):
    return f"{FILLER}\n\n{text}\n\n{FILLER}"


def turns(*texts):
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]


@pytest.mark.parametrize(
    ("name", "training"),
    [
        ("t.jsonl", [{"text": FILLER}, {"text": page(QUESTIONS[1]), "url": "a"}]),
        ("t.jsonl", [{"text": FILLER}, {"text": page(textwrap.fill(QUESTIONS[1].upper(), 15).replace(" ", "\xa0"))}]),
        ("t.jsonl", [{"question": "Why?"}, {"question": f"Answer briefly. {QUESTIONS[1]}"}]),
        ("t.jsonl", [{"question": "Why?"}, {"messages": turns("Hi", "Hello", f"Next: {QUESTIONS[1]}")}]),
        ("t.txt", f"{FILLER}\n{textwrap.fill(QUESTIONS[1], 20)}\n{FILLER}"),
        ("t.csv", pd.DataFrame({"chat": [json.dumps(turns(textwrap.fill(QUESTIONS[1], 20)))]}).to_csv()),
        (
            "t.parquet",
            pd.DataFrame({"n": [1, 2], "messages": [turns("Hi"), turns("Hi", "", QUESTIONS[1])]}).to_parquet(),
        ),
    ],
)
def test_a_quotation_is_found_with_its_place(check, name, training):
    result = check(CASES, training, name=name).json
    assert (result["leaked"], result["files"][0]["spots"]) == (["c1"], {"c1": {"file": name, "row": 2}})


@pytest.mark.parametrize(
    ("text", "edited"),
    [
        (HINDI, HINDI.replace("राज्यों", "राज्यो")),
        (CHINESE, CHINESE.replace("汽车", "的汽车")),
        (QUESTIONS[0], QUESTIONS[0].replace("twice", "just twice")),
    ],
)
def test_any_script_is_found_and_an_edit_needs_near(check, text, edited):
    cases = [{"question": text}, CASES[1]]
    assert check(cases, [{"text": page(text)}]).json["leaked"] == ["c0"]
    for row in ({"text": page(edited)}, {"question": edited}):
        assert check(cases, [row]).code == 0
        assert check(cases, [row], "--near").json["near"] == ["c0"]


def test_a_quotation_ends_where_a_word_does(check):
    assert check(CASES, [{"text": page(QUESTIONS[2] + "ground")}]).code == 0


def test_every_alignment_is_found(check):
    random = Random(0)
    texts = ["".join(random.choices("abcdefghij", k=40 + n)) for n in range(16)]
    cases = [{"question": f"{text[:9]} {text[9:]}"} for text in texts]
    rows = [{"text": f"{'x' * shift} {case['question']}"} for shift, case in enumerate(cases)]
    assert len(check(cases, rows).json["leaked"]) == 16


INSTRUCTION = "You are a careful tutor. Think step by step, and give the final answer on a line of its own."


@pytest.mark.parametrize(
    "wrap",
    [
        lambda text: f"{INSTRUCTION}\nQuestion: {text}\nAnswer:",
        lambda text: f"{INSTRUCTION} Question: {text} Answer:",
        lambda text: {"system": INSTRUCTION, "question": text},
        lambda text: {"messages": [{"role": "system", "content": INSTRUCTION}, *turns(text)]},
    ],
)
def test_shared_wording_is_no_evidence_and_hides_nothing(check, wrap):
    training = [{"text": page(f"{INSTRUCTION}\nQuestion: What is two and two?\nAnswer:")}, {"text": page(QUESTIONS[0])}]
    result = check(list(map(wrap, QUESTIONS)), training, "--near").json
    assert (result["leaked"], result["near"]) == (["c0"], [])


def test_every_text_of_a_case_must_be_in_one_row(check):
    cases = [
        {"context": QUESTIONS[0], "question": "Who is the baker?"},
        {"context": QUESTIONS[1], "question": "Who steers it?"},
    ]
    rows = [
        {"text": page(QUESTIONS[0])},
        {"text": "Who is the baker?"},
        {"text": page(QUESTIONS[1]) + " Who steers it?"},
    ]
    assert check(cases, rows).json["leaked"] == ["c1"]


def test_options_make_a_short_question_long_enough(check):
    cases = [
        {"question": "What is the capital of France?", "choices": ["Paris", "Lyon", "Marseille", "Toulouse"]},
        {"question": "Which planet is the largest one?", "choices": ["Jupiter", "Saturn", "Neptune", "Mercury"]},
    ]
    rows = [
        {"text": page(cases[0]["question"])},
        {"text": page(f"{cases[1]['question']} A) {' B) '.join(cases[1]['choices'])}")},
    ]
    assert check(cases, rows).json["leaked"] == ["c1"]


def test_a_row_with_another_feature_is_another_case(check):
    assert check([case | {"grade": 3} for case in CASES], [case | {"grade": 4} for case in CASES]).code == 0


def test_a_short_case_matches_only_a_whole_message(check):
    cases = [*CASES, {"question": "What time is it?"}]
    assert check(cases, [{"messages": turns(page("What time is it?"))}]).code == 0
    assert check(cases, [{"messages": turns("Hi", FILLER, "what time  is it?")}]).json["leaked"] == ["c3"]
    for column in ("text", "question"):
        refused = check(cases, [{column: page("What time is it?")}])
        assert refused.code == 2 and "1 case of 4 (`c3`)" in refused.err
    allowed = check(cases, None, "--allow-short").json
    assert (allowed["status"], allowed["short_cases"]) == ("clean", 1)
    assert check(cases, [{"text": page(QUESTIONS[0])}]).code == 3


def test_tokens_are_no_text_to_be_clean_of(check):
    assert check(CASES, [{"input_ids": [1, 2, 3], "source": "a web crawl"}]).code == 2


def test_only_the_terminal_shows_the_words(check, project):
    assert "ferry" not in check(CASES, [{"text": page(QUESTIONS[1])}], "--record").out
    assert b"ferry" not in project.contents(".oloproof")
    assert "`training.jsonl:1`: the ferry leaves" in project.cli("leakage", "check", "--training", "training.jsonl").out


def test_parts_on_cores_or_a_cluster_give_the_same_result(check, project, monkeypatch, cluster):
    lines = [json.dumps({"text": page(QUESTIONS[n // 100] if n % 100 == 60 else "")}) + "\n\n" for n in range(200)]
    project.write("corpus/a.jsonl", "".join(lines))
    project.write("corpus/b.md", FILLER * 1000 + "\n" + QUESTIONS[2].replace("roofs", "roofs also"))
    whole = check(CASES, None, "--near", name="corpus").json
    assert [spot["row"] for spot in whole["files"][0]["spots"].values()] == [121, 321, 2]
    monkeypatch.setattr(parts, "_PART_BYTES", 50_000)
    monkeypatch.setattr(spreading, "_WORTH_SPREADING_BYTES", 1)
    for flags in ([], ["--scheduler", cluster.scheduler_address]):
        assert check(CASES, None, "--near", *flags, name="corpus").json == whole
    project.write("corpus/a.jsonl", "".join(lines) + "{oops\n")
    assert "a.jsonl:401" in check(CASES, None, name="corpus").err


@pytest.mark.parametrize(
    "training",
    [
        pd.DataFrame([{"question": "Why is that?"}, {"text": page(QUESTIONS[1])}]).to_csv(),
        pd.DataFrame({"chat": [turns(textwrap.fill(QUESTIONS[1], 20))]}).to_csv(),
        f'"{QUESTIONS[1]}",a\n"{FILLER}",b\n',
    ],
)
def test_no_text_of_a_csv_is_passed_over(check, training):
    assert check(CASES, training, name="t.csv").json["leaked"] == ["c1"]


def test_a_readme_counts_only_among_documents(check, project):
    project.write("data/README.md", page(QUESTIONS[0]))
    project.write("data/a.jsonl", [{"text": FILLER}])
    assert check(CASES, None, name="data").code == 0
    project.write("data/b.md", FILLER)
    assert check(CASES, None, name="data").json["leaked"] == ["c0"]


def test_each_of_several_templates_is_left_out(check):
    random, starts = Random(0), ["Solve this:", "Q:", INSTRUCTION]
    texts = [" ".join("".join(random.choices("abcdefgh\u0131", k=6)) for _ in range(12)) for _ in range(12)]
    cases = [f"{starts[at % 3]} {text}" for at, text in enumerate(texts)]
    assert len(check(cases, [{"text": page(text.upper())} for text in texts[:6]]).json["leaked"]) == 6
