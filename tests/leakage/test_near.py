from random import Random

import numpy as np
import pytest

from oloproof_runtime.leakage.near_numbers import NumberSearch

REVIEW = "The battery lasted through a whole weekend of hiking, although the strap broke on the second morning"
OTHERS = ["Delivery took ages and nobody answered my messages", "Lovely colour, but it shrank in the first wash"]
CHINESE = "这款耳机的音质非常清晰，佩戴一整天也不会觉得累，电池可以用三天"


def ids(count):
    return [f"c{n}" for n in range(count)]


@pytest.mark.parametrize(
    ("text", "row", "is_near"),
    [
        (REVIEW, REVIEW.replace("battery", "batery").replace("strap", "starp"), True),
        (REVIEW, REVIEW.replace(",", " -") + "!!", True),
        (REVIEW, REVIEW.replace("whole", "full"), True),
        (REVIEW, REVIEW.replace("whole ", ""), True),
        (REVIEW, f"Review: {REVIEW.replace('whole ', '')}. Thanks", True),
        (CHINESE, CHINESE.replace("非常", "很"), True),
        (REVIEW, "The battery lasted through a whole day at the office, and the screen is bright", False),
        ("What is 17 + 4?", "What is 17 - 4?", False),
        ("What is the capital of Austria?", "What is the capital of Australia?", False),
    ],
)
def test_light_edits(check, text, row, is_near):
    cases, rows = [{"text": value} for value in (text, *OTHERS)], [{"text": row}]
    assert check(cases, rows).code == 0
    outcome = check(cases, rows, "--near")
    assert (outcome.code, outcome.json["near"]) == ((3, ["c0"]) if is_near else (0, []))


def test_other_fillings_of_a_template_are_not_near(check):
    random = Random(0)
    towns = ["".join(random.choices("bdgklmnprstaeiou", k=7)) for _ in range(30)]

    def text():
        start, end = random.sample(towns, 2)
        return f"Please find the quickest route from {start} to {end} for a lorry of {random.randrange(60)} tonnes"

    texts = list(dict.fromkeys(text() for _ in range(6000)))
    planted = [t.replace("quickest", "quikest") for t in texts[:10]] + [t.replace("Please ", "") for t in texts[10:20]]
    assert check(texts[:300], [{"input": t} for t in texts[300:] + planted], "--near").json["near"] == ids(20)


def test_a_long_template_with_another_name_is_not_near(check):
    random = Random(0)
    names = ["".join(random.choices("bdgklmnprstaeiou", k=7)) for _ in range(200)]
    opening = "You are the clerk at the desk. Read the note, weigh the request and give the next step to the guest"
    texts = [f"{opening} {random.choice(names[:30])} {random.choice(names)} who wrote the note" for _ in range(900)]
    texts = list(dict.fromkeys(texts))
    assert check(texts[:400], [{"input": text} for text in texts[400:]], "--near").json["near"] == []


def test_every_field_must_be_close(check):
    cases = [{"text": text, "stars": 1.0 + 2 * n, "shop": "a"} for n, text in enumerate([REVIEW, *OTHERS])]
    edited = cases[0] | {"text": REVIEW.replace("battery", "batery")}
    changes = [{"stars": 1.001}, {"stars": 2}, {"shop": "b"}]
    assert [check(cases, [edited | change], "--near").code for change in changes] == [3, 0, 0]


def test_chat_messages_are_text(check):
    def chat(text):
        return {"messages": [{"role": "user", "content": text}]}

    assert check(list(map(chat, [REVIEW, *OTHERS])), [chat(REVIEW.replace("of", "o"))], "--near").json["near"] == ["c0"]


@pytest.mark.parametrize("width", [1, 2, 5, 40])
def test_numbers_are_near_only_beyond_chance(check, width):
    random = np.random.default_rng(width)
    cases, others = random.normal(size=(300, width)), random.normal(size=(5000, width))
    noise = {1: 1e-8, 2: 1e-4}.get(width, 5e-3)
    planted = cases[:30] + random.normal(0, noise, (30, width))
    inputs = [{"v": row} for row in cases.tolist()]
    near = check(inputs, [{"v": row} for row in np.r_[others, planted].tolist()], "--near").json["near"]
    assert near[:30] == ids(30) and len(near) <= 33
    assert check(inputs, [{"v": row} for row in others.tolist()], "--near").code == 0


def test_many_jittered_copies_of_a_case_are_not_a_crowd(check):
    random = np.random.default_rng(0)
    cases = random.normal(size=(100, 8))
    copies = np.repeat(cases[:5], 40, axis=0) + random.normal(0, 0.004, (200, 8))
    rows = [{"v": row} for row in np.r_[copies, random.normal(size=(1000, 8))].tolist()]
    assert check([{"v": row} for row in cases.tolist()], rows, "--near").json["near"] == ids(5)


def test_neighbours_on_a_dense_lattice_are_not_near(check):
    points = [{"x": x, "y": y} for x in range(120) for y in range(120)]
    Random(0).shuffle(points)
    result = check(points[:500], points[500:], "--near").json
    assert (result["status"], result["files"][0]["crowded"]) == ("clean", 500)


def test_tolerance_blanks_and_categories(check):
    cases = [{"a": float(n), "b": None if n == 0 else n % 7, "kind": "x"} for n in range(0, 100, 10)]
    rows = [cases[0] | {"a": 0.3}, cases[1] | {"a": 10.3, "b": None}, cases[2] | {"a": 20.3, "kind": "y"}]
    rows += [cases[3] | {"a": 10**400}, cases[4] | {"a": "unknown"}]
    assert check(cases, rows, "--near").json["near"] == ["c0"]
    assert check(cases, rows, "--near", "--tolerance", 0.001).code == 0


def test_rows_of_categories_alone_have_only_exact_copies(check):
    result = check([{"a": "x", "b": "y"}, {"a": "x", "b": "z"}], [{"a": "x", "b": "y"}], "--near").json
    assert (result["leaked"], result["near"]) == (["c0"], [])


@pytest.mark.parametrize("width", [3, 7, 30])
def test_the_grid_loses_no_row_within_the_tolerance(width):
    random = np.random.default_rng(0)
    points, groups = random.uniform(-300, 300, (2000, width)), random.integers(3, size=2000)
    search = NumberSearch(points, groups, 0.05)
    search.add(points + random.choice([-0.0499, 0.0499], points.shape), groups)
    assert search.finish(set()) == (list(range(2000)), [])
