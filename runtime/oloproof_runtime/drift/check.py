"""This module holds what the steps of one check gather, and the outcome that it gives each probe."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from oloproof_runtime.drift.constraints import violations
from oloproof_runtime.drift.decision import Decision, JointTest
from oloproof_runtime.drift.sampling import Replies
from oloproof_runtime.drift.similarity import Measure, jaccard
from oloproof_runtime.engine.workers.secrets import resolve
from oloproof_schema.drift.baseline import Entry
from oloproof_schema.drift.record import Logprobs, Outcome, ProbeResult, ProbeTexts
from oloproof_schema.drift.spec import DriftSpec, Message, Probe
from oloproof_schema.runs.record import Usage


@dataclass(frozen=True)
class Check:
    entries: dict[str, Entry]
    first: dict[str, Replies]
    usage: Usage
    test: JointTest | None = None
    second: dict[str, Replies] = field(default_factory=dict)
    measure: Measure | None = jaccard
    """None when the embeddings could not be had."""
    embedding: Replies = field(default_factory=Replies)
    embedding_usage: Usage | None = None

    @property
    def stopped(self) -> bool:
        return any(replies.stop for replies in (*self.first.values(), *self.second.values(), self.embedding))

    def replies(self, probe: str) -> Replies:
        return self.first[probe] + self.second.get(probe, Replies())


def judge(
    probe: Probe, check: Check, spec: DriftSpec, decision: Decision | None, floor_alone: bool
) -> tuple[ProbeResult, ProbeTexts]:
    entry, replies = check.entries.get(probe.id), check.replies(probe.id)
    old, fresh = entry.answers if entry else [], replies.texts
    broken = violations(probe, replies)
    similarity = pair = None
    if old and fresh:
        similarity, pair = _closeness(
            old, fresh, check.measure or jaccard, next(filter(fresh.__contains__, broken.values()), None)
        )
        if not check.measure:
            similarity = None
            replies += check.embedding
    under_floor = similarity is not None and similarity < spec.similarity.floor
    echoes = {sample.model for sample in replies.samples if sample.model}
    model_changed = bool(entry and any(_is_another_model(echo, entry, resolve(spec.endpoint.model)) for echo in echoes))
    moved = bool(decision and probe.id in decision.moved_in_text)
    logprobs = _logprobs(probe, check, spec, decision)
    withheld = bool(entry and replies.withheld)
    # A second look cut short may lack the answers that would have confirmed it.
    unsettled = not moved and logprobs != "moved" and bool(check.second.get(probe.id, Replies()).failures)
    lost_most = len(check.first[probe.id].failures) > len(check.first[probe.id].samples)
    unseen = similarity is None or unsettled or lost_most or bool(replies.stop)
    applies: dict[Outcome, bool] = {
        "broken": bool(broken),
        "drifted": under_floor and (floor_alone or moved),
        "unreachable": unseen and not withheld if entry else bool(replies.failures),
        "changed": moved or model_changed or withheld or logprobs in ("moved", "gone"),
        "no_baseline": entry is None,
        "stable": True,
    }
    prompt_changed = bool(entry and entry.turns not in (None, probe.turns))
    movement = check.test.movements.get(probe.id) if check.test else None
    result = ProbeResult(
        id=probe.id,
        description=probe.description,
        outcome=next(outcome for outcome, holds in applies.items() if holds),
        similarity=similarity,
        violations=list(broken),
        errors=replies.causes(),
        prompt_changed=prompt_changed,
        movement=None if movement is None else round(movement, 3),
        changed_settings=_changed_settings(entry, replies) if entry else [],
        model_changed=model_changed,
        floor_alone=floor_alone,
        second_look=probe.id in check.second,
        answers=len(fresh),
        baseline_answers=len(old),
        logprobs=logprobs,
        withheld=withheld,
    )
    texts = ProbeTexts(
        prompt=_transcript(probe.turns),
        baseline_prompt=_transcript(entry.turns) if entry and entry.turns else None,
        baseline=old,
        fresh=fresh,
        raw=[sample.raw for sample in replies.samples],
        closest_pair=pair,
        errors=replies.messages(),
        breaking=list(dict.fromkeys(broken.values())),
        violations=list(broken),
    )
    return result, texts


def _logprobs(probe: Probe, check: Check, spec: DriftSpec, decision: Decision | None) -> Logprobs:
    entry, replies = check.entries.get(probe.id), check.first[probe.id]
    if not (spec.logprobs and entry and replies.samples) or spec.system:
        return "unused"
    if not replies.logprobs and len(entry.captures[-1].logprobs) == len(entry.captures[-1].answers):
        return "gone"
    if decision and probe.id in decision.moved_in_logprobs:
        return "moved"
    return "compared" if check.test and probe.id in check.test.with_logprobs else "absent"


def _closeness(old: list[str], fresh: list[str], measure: Measure, breaking: str | None) -> tuple[float, list[str]]:
    """The mean similarity of the fresh answers to their nearest baseline answers, and the pair most worth showing."""
    rows, columns = sorted(set(fresh)), sorted(set(old))
    matrix = measure(rows, columns)
    nearest = dict(zip(rows, matrix.max(axis=1).tolist(), strict=True))
    shown = min(rows, key=lambda text: (nearest[text], text in columns)) if breaking is None else breaking
    partner = shown if shown in columns else columns[matrix[rows.index(shown)].argmax()]
    if partner == shown and breaking is None:
        # Only how often each answer comes can have changed, so the one that gained is set against the one that lost.
        gains = {text: fresh.count(text) / len(fresh) - old.count(text) / len(old) for text in columns}
        partner, shown = min(gains, key=gains.__getitem__), max(gains, key=gains.__getitem__)
    return round(sum(nearest[text] for text in fresh) / len(fresh), 6), [partner, shown]


def _is_another_model(echo: str, entry: Entry, requested: str) -> bool:
    known = {capture.model for capture in entry.captures if capture.model}
    # A plain file may hold the name that was asked for, which servers echo with an owner before it or a date after.
    plain = {capture.model for capture in entry.captures if capture.settings is None}
    if requested in plain and re.fullmatch(rf"(.*/)?{re.escape(requested)}(-[\d-]{{4,}}|[@:].*)?", echo):
        return False
    return bool(known) and echo not in known


def _changed_settings(entry: Entry, replies: Replies) -> list[str]:
    before = entry.captures[-1].settings
    if before is None or not replies.samples:
        return []
    now = replies.samples[-1].sent
    return sorted(name for name in before.keys() | now.keys() if before.get(name) != now.get(name))


def _transcript(turns: Sequence[Message]) -> str:
    if [turn.role for turn in turns] == ["user"]:
        return turns[0].content
    return "\n".join(f"{turn.role}: {turn.content}" for turn in turns)
