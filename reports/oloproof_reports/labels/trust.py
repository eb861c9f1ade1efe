"""This module shows whether each transform and judge can be trusted, and on what grounds."""

from collections.abc import Iterable

from oloproof_reports.view.blocks import Badge, Block, Bullets, Inline, Tone
from oloproof_reports.view.pieces import clip, some_ids
from oloproof_schema.errors import counted
from oloproof_schema.release.verdict import Trust

# Trust is never green, which would read as a pass beside a rule that failed.
_TRUST_TONES: dict[str, Tone] = {"refuted": "bad", "unchecked": "unsure"}


def _badge(trust: Trust) -> Badge:
    return Badge(_TRUST_TONES.get(trust.state, "neutral"), trust.state.upper())


def trust_blocks(trusts: Iterable[Trust]) -> list[Block]:
    """Metrics that stand alike share a line."""
    alike: dict[Inline, list[str]] = {}
    for trust in trusts:
        alike.setdefault((f"The {trust.subject} is ", _badge(trust), ". ", clip(_grounds(trust), 500)), []).append(
            trust.metric
        )
    lines: list[Inline] = [(text, " For ", some_ids(names[:20], len(names)), ".") for text, names in alike.items()]
    return [Bullets(lines[:50])] if lines else []


def _grounds(trust: Trust) -> str:
    if trust.asserted_by:
        return f"That this change keeps the answer is asserted by {trust.asserted_by}."
    if trust.state == "declared":
        return "No one can label whether this perturbation keeps meaning."
    if not trust.labels or trust.interval is None or trust.agreement is None:
        return "No label applies to this run."
    claim = "say that the meaning is kept" if trust.subject == "transform" else "agree with it"
    needs = f", where {trust.required:.0%} is needed" if trust.required is not None else ""
    bias = "" if trust.bias is None else f", and its scores differ from theirs by {abs(trust.bias):.1%} overall"
    return (
        f"{trust.agreement:.1%} of {counted(trust.labels, 'label')} {claim} "
        f"(lower bound {trust.interval.lower:.1%}{needs}){bias}. Labels by: {', '.join(trust.label_sources)}."
    )
