from support.perturbing import column, relate

SENTENCE = "Please refund order 48213 because the parcel arrived broken, and the manual inside was missing."


def copies(project, texts, perturb, name="t", **options):
    suite = [{"id": n, "input": text} for n, text in enumerate(texts)]
    assert (
        relate(project, suite, perturb, None, "def predict(text):\n    return text\n", **options).cli("run").code == 3
    )
    return list(column(project, f"input@{name}").values())


def test_a_template_keeps_other_braces_and_the_cases_own(project):
    template = {"kind": "template", "template": '{"q": "{text}"} {other}'}
    assert copies(project, ["a {text} \\1"], template) == ['{"q": "a {text} \\1"} {other}']


def test_replacements_are_simultaneous_longest_first_and_of_whole_words(project):
    swaps = {"he": "she", "she": "he", "he is": "he's", "C++": "\\1", "猫": "犬"}
    texts = ["he and she", "he is here", "the shed", "C++ code", "黒猫です"]
    expected = ["she and he", "he's here", None, "\\1 code", "黒犬です"]
    assert copies(project, texts, {"kind": "replace", "map": swaps}) == expected
    assert copies(project, ["the"], {"kind": "replace", "map": {"he": "o"}, "whole_words": False}) == ["to"]


def test_typos_touch_the_stated_share_of_words_spare_numbers_and_build_up_with_the_rate(project):
    def changed(copy):
        return {(old, new) for old, new in zip(SENTENCE.split(), copy.split(), strict=True) if old != new}

    options = {
        "transform": {"sizes": [0.01, 0.5]},
        "rules": [{"id": "r", "metric": "flips_under_t_at_0.5", "max": 0.5}],
    }
    *few, nothing = copies(project, [SENTENCE] * 50 + ["no 12345"], {"kind": "typos"}, "t_at_0.01", **options)
    assert nothing is None and len(set(few)) > 25
    for light, heavy in zip(few, column(project, "input@t_at_0.5").values(), strict=False):
        assert (len(changed(light)), len(changed(heavy))) == (1, 5) and changed(light) < changed(heavy)
        assert all(old[0] == new[0] and old != "48213" for old, new in changed(heavy))
