"""Generated suites and training rows for the leakage benchmarks.

A family has `draw(random)`, which makes an input, and `edit(input, random)`, which makes a near duplicate of one.
"""

import re
import sysconfig
from functools import cache
from pathlib import Path
from string import ascii_lowercase
from typing import NamedTuple


class Family(NamedTuple):
    draw: object
    edit: object


def jitter(size):
    def edit(row, random):
        return {k: v * (1 + random.gauss(0, size)) if isinstance(v, float) else v for k, v in row.items()}

    return edit


def loan(random):
    return {
        "income": round(random.uniform(10, 120), 4),
        "debt_ratio": round(random.random(), 4),
        "age": random.randint(18, 80),
        "region": random.choice("NESW"),
    }


def derived(random):
    """Six columns, but two degrees of freedom."""
    a, b = random.uniform(1, 2), random.uniform(1, 2)
    return {"a": a, "b": b, "sum": a + b, "ratio": a / b, "product": a * b, "square": a * a}


def purchases(random):
    """Heavy tails, and many zeros."""
    return {f"spent_{n}": 0.0 if random.random() < 0.4 else round(random.lognormvariate(3, 1.5), 2) for n in range(10)}


def survey(random):
    answers = {f"q{n}": random.choice(["never", "sometimes", "often"]) for n in range(6)}
    return answers | {"age": random.randint(18, 90), "hours": round(random.uniform(1, 60), 3)}


def edited(text, random):
    """One light edit, or one for every twenty words."""
    words = text.split()
    for _ in range(max(1, len(words) // 20)):
        at = random.choice([n for n, word in enumerate(words) if len(word) > 2 and word.isalpha()] or [0])
        word, kind = words[at], random.choice(["typo", "swap", "drop", "insert", "replace", "punctuate"])
        cut = random.randrange(max(len(word) - 1, 1))
        words[at : at + 1] = {
            "typo": [word[:cut] + random.choice(ascii_lowercase.replace(word[cut].lower(), "")) + word[cut + 1 :]],
            "swap": [word[:cut] + word[cut : cut + 2][::-1] + word[cut + 2 :] + "."],
            "drop": [],
            "insert": [random.choice(["really", "actually", "just"]), word],
            "replace": [random.choice(["thing", "quite", "another"])],
            "punctuate": [word + ","],
        }[kind]
    return " ".join(words)


def name(number):
    syllables = ["ka", "lor", "min", "te", "bra", "os", "vin", "du", "sha", "pel", "ri", "gon"]
    return "".join(syllables[(number * 7919 // 12**place) % 12] for place in range(3)).title()


def booking(random):
    city = [name(random.randrange(80)) for _ in range(2)]
    day = random.choice(["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"])
    return random.choice(
        [
            f"Please book a flight from {city[0]} to {city[1]} on {day} for {random.randint(1, 99)} people",
            f"Is there a night train that leaves {city[0]} for {city[1]} before {random.randint(1, 99)} on {day}?",
            f"Cancel order {random.randrange(10**6)} and send the refund to my office in {city[0]}",
        ]
    )


def arithmetic(random):
    a, b = random.randrange(2000), random.randrange(2000)
    return f"Answer with the number only. What is {a} {random.choice(['plus', 'minus', 'times', '+', '-'])} {b}?"


def ticket(random):
    product = random.choice(["router", "laptop", "printer", "phone", "monitor", "camera", "tablet", "speaker"])
    fault = random.choice(["will not start", "keeps restarting", "gets very hot", "makes a noise", "lost its settings"])
    who = f"{name(random.randrange(300))} {name(random.randrange(1700))}"
    return (
        f"You are a support agent. Read the ticket and reply politely with the next step. Customer {who} "
        f"writes that the {product} {fault} since the update. Their plan is {random.choice(['basic', 'gold'])}."
    )


def word_problem(random):
    who, friend = name(random.randrange(60)), name(random.randrange(60))
    goods = random.choice(["apples", "pencils", "marbles", "stamps", "shells", "coins"])
    return (
        f"{who} has {random.randint(20, 99)} {goods} and gives {random.randint(2, 19)} of them to {friend}. "
        f"How many {goods} does {who} have left? Think step by step and put the final answer on its own line."
    )


@cache
def sentences():
    """English prose that comes with Python: the sentences of its library's docstrings and comments."""
    found = {}
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")):
        text = " ".join(path.read_text(errors="replace").replace("#", " ").split())
        for sentence in re.findall(r"[A-Z][a-z]+(?: [A-Za-z,']+){7,40}\.", text):
            found[sentence.lower()] = sentence
    return list(found.values())


@cache
def _next_words():
    following = {}
    for sentence in sentences():
        words = ["", *sentence.split()]
        for word, after in zip(words, [*words[1:], ""], strict=True):
            following.setdefault(word, []).append(after)
    return following


def babble(length):
    """Endless text with English's word pairs."""

    def draw(random):
        following, words = _next_words(), [""]
        while len(words) <= length:
            words.append(random.choice(following[words[-1]]))
        return " ".join(filter(None, words))

    return draw


def text(draw):
    return Family(lambda random: {"text": draw(random)}, lambda row, random: {"text": edited(row["text"], random)})


FAMILIES = {
    "loans": Family(loan, jitter(1e-4)),
    "30 numbers": Family(lambda random: {f"x{n}": random.gauss(1, 1) for n in range(30)}, jitter(5e-3)),
    "2 numbers": Family(lambda random: {"x": random.gauss(0, 1), "y": random.gauss(0, 1)}, jitter(1e-5)),
    "derived columns": Family(derived, jitter(1e-6)),
    "zeros and tails": Family(purchases, jitter(2e-3)),
    "survey": Family(survey, jitter(1e-4)),
    "booking template": text(booking),
    "arithmetic template": text(arithmetic),
    "ticket template": text(ticket),
    "word problems": text(word_problem),
    "short texts": text(babble(18)),
    "long texts": text(babble(400)),
}
