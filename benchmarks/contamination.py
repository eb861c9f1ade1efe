"""Time, memory and accuracy of `leakage check --near` on documents that quote some cases.

Usage: contamination.py [--gsm8k DIR] [--megabytes N] [--seed N] [--decon PYTHON]

DIR holds OpenAI's GSM8K as gsm8k-train.jsonl.gz and gsm8k-test.jsonl.gz. decon needs Python 3.12 or later.
"""

import argparse
import ast
import gzip
import json
import subprocess
import sysconfig
import textwrap
from itertools import accumulate
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from harness import OLOPROOF, timed
from peer_environments import peer

EACH, SHARDS, IN_A_DOCUMENT = 100, 8, 6


def gsm8k(args, random):
    """Each source gives cases, as an input and an answer, and other texts of the same kind."""
    files = (gzip.decompress((args.gsm8k / f"gsm8k-{part}.jsonl.gz").read_bytes()) for part in ("test", "train"))
    test, train = (list(map(json.loads, data.splitlines())) for data in files)
    cases = [({"question": row["question"]}, row["answer"]) for row in test]
    return cases, [f"Question: {row['question']}\nAnswer: {row['answer']}" for row in train]


def code(args, random):
    """The functions of Python's library. Those of one module are all cases, or none."""
    modules = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    random.shuffle(modules)
    sides = [], []
    for number, module in enumerate(modules):
        lines = module.read_text().split("\n")
        nodes = (node for node in ast.walk(ast.parse("\n".join(lines))) if isinstance(node, ast.FunctionDef))
        sides[number % 3 > 0].extend("\n".join(lines[node.lineno - 1 : node.end_lineno]) for node in nodes)
    # The library repeats itself. A function whose name is on both sides is no clean case.
    names = {text.partition("(")[0].strip() for text in sides[1]}
    own = (text for text in dict.fromkeys(sides[0]) if text.partition("(")[0].strip() not in names)
    return [({"question": text}, "") for text in own if 150 < len(text) < 1500], sides[1]


def _zipf(random, words):
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    return lambda low, high: random.choices(words, cum_weights=weights, k=random.randint(low, high))


def chinese(args, random):
    """Generated, from words of one or two characters with the frequencies of a language."""
    draw = _zipf(
        random, ["".join(chr(0x4E00 + random.randrange(3000)) for _ in range(1 + n % 2)) for n in range(20_000)]
    )
    cases = [({"question": "".join(draw(12, 30)) + "。"}, "") for _ in range(1300)]
    return cases, ["。".join("".join(draw(12, 30)) for _ in range(5)) for _ in range(20_000)]


def choices(args, random):
    """Generated questions of six to ten words, with four options."""
    draw = _zipf(random, ["".join(random.choices("etaoinshrdlucm", k=2 + n % 7)) for n in range(20_000)])

    def question():
        stem = random.choice(["What is", "Which of these", "Who", "Why does"])
        return {"question": f"{stem} {' '.join(draw(5, 7))}?", "choices": [" ".join(draw(1, 2)) for _ in range(4)]}

    return [(question(), "") for _ in range(1300)], [shown(question(), str) for _ in range(100_000)]


def shown(case, change):
    return change(case["question"]) + "".join(
        f"\n{mark}. {text}" for mark, text in zip("ABCD", case.get("choices", ()), strict=False)
    )


def edit(text, random):
    """One word is added for every twenty."""
    is_spaced = " " in text
    words = text.split() if is_spaced else list(text)
    for _ in range(max(len(words) // 20, 1)):
        words.insert(random.randrange(1, len(words)), random.choice(["then", "also", "just"]) if is_spaced else "的")
    return (" " if is_spaced else "").join(words)


def write(folder, source, args, megabytes):
    random = Random(args.seed)
    cases, others = source(args, random)
    changes = [
        str,
        lambda text: textwrap.fill(text.upper(), 60, break_on_hyphens=False),
        lambda text: edit(text, random),
    ]
    chosen = random.sample(range(len(cases)), EACH * len(changes))
    planted = [set(chosen[at :: len(changes)]) for at in range(len(changes))]
    count = int(megabytes * 1e6 * len(others) / IN_A_DOCUMENT / sum(len(text.encode()) + 4 for text in others))
    places = iter(random.sample(range(count), len(chosen)))
    quotations = {
        next(places): f"Question: {shown(cases[case][0], change)}\nAnswer: {cases[case][1]}"
        for change, numbers in zip(changes, planted, strict=True)
        for case in sorted(numbers)
    }
    (folder / "corpus").mkdir()
    for shard in range(SHARDS):
        with open(folder / f"corpus/{shard}.jsonl", "w") as file:
            for number in range(shard, count, SHARDS):
                parts = random.sample(others, IN_A_DOCUMENT)
                parts.insert(random.randrange(IN_A_DOCUMENT), quotations.get(number, ""))
                print(json.dumps({"text": "\n\n".join(parts)}, ensure_ascii=False), file=file)
    rows = ({"id": number, "input": given, "expected": answer} for number, (given, answer) in enumerate(cases))
    (folder / "suite.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (folder / "oloproof.yaml").write_text("dataset: suite.jsonl\n")
    return planted, len(cases)


def row(name, timing, found, planted, cases, short=""):
    recall, others = (len(found & each) for each in planted), found.difference(*planted)
    print(
        f"| {name} | {timing} | {' | '.join(map(str, recall))} | {len(others)} of {cases - 3 * EACH:,} | {short} |",
        flush=True,
    )


def measure(source, args, megabytes, with_peer=False):
    with TemporaryDirectory() as scratch:
        planted, cases = write(folder := Path(scratch), source, args, megabytes)
        command, name = (
            [OLOPROOF, "leakage", "check", "--training", "corpus", "--near", "--json"],
            f"{source.__name__}, {megabytes:,} MB",
        )
        # Each run has a cache of its own, and so must digest the corpus.
        timings = [timed(command, folder, 1, (3,), env={"XDG_CACHE_HOME": f"{scratch}/{n}"}) for n in range(3)]
        result = json.loads(subprocess.run(command, cwd=folder, capture_output=True).stdout)
        found = set(map(int, result["leaked"] + result["near"]))
        row(name, sorted(timings, key=lambda timing: timing.seconds)[1], found, planted, cases, result["short_cases"])
        if with_peer:
            theirs = timed(
                [peer("decon", python=args.decon), Path(__file__).parent.resolve() / "peers/on_decon.py"], folder, 3
            )
            row(f"{name}, with decon", theirs, set(json.loads((folder / "found.json").read_text())), planted, cases)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--gsm8k", type=Path)
    parser.add_argument("--megabytes", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--decon", metavar="PYTHON")
    args = parser.parse_args()
    print("| Corpus | Time and memory | Verbatim | Rewrapped | Edited | Other cases | Too short |\n" + "|---" * 7 + "|")
    if args.gsm8k:
        measure(gsm8k, args, args.megabytes, with_peer=bool(args.decon))
        measure(gsm8k, args, 10 * args.megabytes)
    for source in (code, chinese, choices):
        measure(source, args, args.megabytes)
