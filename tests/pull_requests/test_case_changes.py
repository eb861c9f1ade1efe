import json
import random

import pytest

from support.project import cases


def changed_ids(repo):
    return {path: (change["effect"], change["ids"]) for path, change in repo.changes().items()}


def without_ids(suite):
    return [{key: value for key, value in case.items() if key != "id"} for case in suite]


def test_removed_edited_and_added_cases_are_named(repo):
    repo.setup(cases(50, 2)).commit()
    suite = cases(50)
    suite[3]["expected"] = {"label": "b"}
    suite[4]["input"]["say"] = "easy"
    suite[6]["metadata"] = {"note": "checked"}
    suite[7]["id"] = "seventh"
    repo.write("suite.jsonl", [*suite, suite[0] | {"id": "again"}, {**suite[0], "id": "new", "input": {"say": "q"}}])
    assert changed_ids(repo) == {
        "cases.removed": ("weakens", ["c50", "c51"]),
        "cases.expected": ("weakens", ["c3"]),
        "cases.input": ("weakens", ["c4"]),
        "cases.repeated": ("weakens", ["again"]),
        "cases.metadata": ("neutral", ["c6"]),
        "cases.added": ("neutral", ["new"]),
        "cases.renamed": ("neutral", ["seventh"]),
    }


@pytest.mark.parametrize("seed", range(3))
def test_cases_without_ids_are_matched_by_content(repo, seed):
    suite, chance = without_ids(cases(60)), random.Random(seed)
    repo.setup(suite).commit()
    gone, edited = chance.sample(range(60), 2)
    suite[edited]["expected"] = {"label": "b"}
    target = suite[edited]
    del suite[gone]
    chance.shuffle(suite)
    repo.write("suite.jsonl", suite)
    assert changed_ids(repo) == {
        "cases.removed": ("weakens", [f"row-{gone + 1}"]),
        "cases.expected": ("weakens", [f"row-{suite.index(target) + 1}"]),
    }


def test_dropping_one_of_two_equal_rows_is_a_removal(repo):
    suite = without_ids(cases(50))
    repo.setup([*suite, suite[0]]).commit().write("suite.jsonl", suite)
    assert changed_ids(repo) == {"cases.removed": ("weakens", ["row-51"])}


def test_renumbering_after_a_deletion_shows_the_one_deletion(repo):
    repo.setup(cases(50)).commit()
    repo.write("suite.jsonl", [case | {"id": f"c{number}"} for number, case in enumerate(cases(50)[1:])])
    assert {path: ids for path, (effect, ids) in changed_ids(repo).items() if effect == "weakens"} == {
        "cases.removed": ["c0"]
    }


def test_the_same_cases_saved_another_way_are_no_change(repo):
    repo.setup().commit()
    turned = [case | {"input": {"say": "a", "n": float(case["input"]["n"])}} for case in reversed(cases(50))]
    repo.write("suite.jsonl", b"\xef\xbb\xbf" + "\r\n\r\n".join(map(json.dumps, turned)).encode())
    assert repo.diff()["changes"] == []
    repo.write("suite.csv", "id;n;say;label\n" + "".join(f"c{n};{n};a;a\n" for n in range(50)))
    repo.edit("oloproof.yaml", "dataset", {"path": "suite.csv", "expected": ["label"]})
    assert repo.effects() == {"dataset.path": "neutral", "dataset.expected": "neutral"}


def test_true_is_not_one(repo):
    suite = [case | {"expected": {"label": 1}} for case in cases(50)]
    repo.setup(suite).commit().write("suite.jsonl", [suite[0] | {"expected": {"label": True}}, *suite[1:]])
    assert changed_ids(repo) == {"cases.expected": ("weakens", ["c0"])}


def test_moving_a_case_out_of_a_ruled_slice_weakens(repo):
    suite = cases(50, metadata={"region": "north"})
    repo.setup(suite, rules=[{"id": "north", "metric": "correct", "min": 0.8, "scope": "metadata.region=north"}])
    repo.commit().write("suite.jsonl", [suite[0] | {"metadata": {"region": "south"}}, *suite[1:]])
    assert changed_ids(repo) == {"cases.metadata": ("weakens", ["c0"])}


def test_a_replaced_image_is_an_edit_and_untouched_ones_are_not(repo):
    suite = [case | {"input": {"image": f"images/{case['id']}.png"}} for case in cases(40)]
    for case in suite:
        repo.write(case["input"]["image"], case["id"].encode() * 400_000 if case["id"] == "c1" else case["id"].encode())
    repo.setup(suite).write(".gitignore", "images/c2.png\n")
    repo.commit().write("images/c1.png", b"another")
    assert changed_ids(repo) == {"cases.files": ("weakens", ["c1"])}


def test_what_a_rule_can_decide_and_the_calls_follow_the_cases(repo):
    repo.setup(cases(100)).commit().write("suite.jsonl", cases(50))
    changes = {change["path"]: change for change in repo.diff()["changes"]}
    assert (changes["calls.system"]["before"], changes["calls.system"]["after"]) == (100, 50)
    outlook = changes["rules.accurate.outlook"]
    assert (outlook["before"]["passes"], outlook["after"]["passes"]) == ([89, 100], [46, 50])
