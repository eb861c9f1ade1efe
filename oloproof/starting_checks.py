"""This module picks the metrics that suit a data set, and bars that no constant answer clears."""

from collections import Counter
from dataclasses import dataclass
from math import ceil
from typing import Any

from oloproof_schema.fields import as_text, class_name, is_number, pluck


@dataclass
class Checks:
    evaluators: list[dict[str, Any]]
    rules: list[dict[str, Any]]
    about: str = ""
    is_approximate: bool = True


def starting_checks(answers: list[Any], output: Any, field: str | None, expected_field: str | None) -> Checks:
    """The two fields say where the prediction is in `output`, and the answer in `expected`."""
    counts = Counter(map(as_text, answers))
    scores = {"probabilities", "margins", "score"}.intersection(output) if isinstance(output, dict) else set()
    where = {"expected_field": expected_field} if expected_field not in (None, "label") else {}

    def of_predictions(*types: str, **keys: Any) -> list[dict[str, Any]]:
        return [
            {"type": name, **keys, **({"field": field} if field not in (None, "label") else {}), **where}
            for name in types
        ]

    is_fractional = isinstance(guess := pluck(output, field), float) and not guess.is_integer()
    if not scores and all(map(is_number, answers)) and len(counts) > 1 and (is_fractional or _is_continuous(answers)):
        return Checks(of_predictions("rmse", "mae", "r2"), [_rule("explains", "r2", 0.1)], ", as numbers")
    if len(counts) < 2 or len(answers) < 3 * len(counts) or any(isinstance(each, dict | list) for each in answers):
        exact = {"type": "exact_match", "criterion": "correct", "field": field}
        exact |= {"expected_field": expected_field or "."} if expected_field != field else {}
        bar = max(0.8, ceil(50 + 50 * max(counts.values()) / len(answers)) / 100) if len(counts) > 1 else 0.8
        return Checks(
            [{k: v for k, v in exact.items() if v}], [_rule("accurate", "correct", bar)], is_approximate=False
        )
    rules = [_rule("beats-chance", "balanced_accuracy", round(0.1 + 0.9 / len(counts), 2))]
    evaluators = of_predictions("accuracy", "balanced_accuracy")
    positive, about, ranking = {}, f" of {len(counts)} classes", ["roc_auc"]
    if len(counts) == 2:
        # A bare score is for the class 1, however common that is.
        is_for_one = scores == {"score"} and set(map(class_name, counts)) == {"0", "1"}
        label = next(
            a
            for a in answers
            if (class_name(a) == "1" if is_for_one else as_text(a) == min(counts, key=counts.__getitem__))
        )
        positive, about = (
            {"positive": label},
            f", of which {counts[as_text(label)]:,} are positive (`{as_text(label)}`)",
        )
        evaluators, ranking = (
            evaluators + of_predictions("precision", "recall", "f1", **positive),
            [*ranking, "average_precision"],
        )
        scores -= set() if is_for_one else {"score"}
    else:
        evaluators, scores = evaluators + of_predictions("f1", average="macro"), scores - {"score"}
    if scores:
        evaluators += [{"type": name, **positive, **where} for name in ranking]
        evaluators += [{"type": "log_loss", **where}] * ("probabilities" in scores)
        rules.insert(0, _rule("ranks", "roc_auc", 0.6))
    return Checks(evaluators, rules, about)


def _rule(name: str, metric: str, least: float) -> dict[str, Any]:
    return {"id": name, "metric": metric, "min": least}


def _is_continuous(answers: list[Any]) -> bool:
    """Fractions, or more whole numbers than classes could well be."""
    numbers = set(answers)
    return any(number % 1 for number in numbers) or max(numbers) - min(numbers) + 1 > len(numbers) > 20
