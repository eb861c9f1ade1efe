"""This module joins the tests of one check, and shares `alpha` among them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from oloproof_runtime.drift.logprobs import Choices, pooled_logprobs
from oloproof_runtime.drift.memory import Memory, Past
from oloproof_runtime.drift.significance import DriftTest, Significance, Spread
from oloproof_schema.drift.record import Basis
from oloproof_stats.drift_power import FIRST_LOOK_SHARE, LOGPROBS_SHARE, MEMORY_SHARE, second_look_size


@dataclass(frozen=True)
class Sample:
    """Answers by probe, and the logprobs of those that came with any."""

    texts: Mapping[str, Sequence[str]]
    logprobs: Mapping[str, Sequence[Choices]] = field(default_factory=dict)


@dataclass(frozen=True)
class Decision:
    p_value: float
    moved_in_text: set[str]
    moved_in_logprobs: set[str]
    since: str | None
    """The earlier check where the change began, if the pooled checks show one."""


class JointTest:
    def __init__(
        self,
        baseline: Sample,
        fresh: Sample,
        alpha: float,
        probes: int,
        bases: Mapping[str, Basis],
        past: Sequence[Past],
    ) -> None:
        self._alpha = alpha
        self.memory = Memory(baseline.texts, fresh.texts, bases, past)
        # A baseline too small for a second look needs all of the first look's share.
        can_share = all(second_look_size(len(baseline.texts[probe]), alpha, probes) for probe in fresh.texts)
        logprobs = {
            probe: now
            for probe, now in fresh.logprobs.items()
            if can_share and now and len(baseline.logprobs.get(probe, ())) > 1
        }
        self.with_logprobs = set(logprobs)
        self._text_share = 1 - LOGPROBS_SHARE * bool(logprobs)
        self._memory_share = MEMORY_SHARE * bool(can_share and self.memory.checks)
        first_share, spread = FIRST_LOOK_SHARE - self._memory_share, self.memory.spread
        self._text = DriftTest(baseline.texts, fresh.texts, alpha * self._text_share, probes, first_share, spread)
        self._logprobs = DriftTest(
            baseline.logprobs, logprobs, alpha * LOGPROBS_SHARE, probes, FIRST_LOOK_SHARE, Spread(), pooled_logprobs
        )
        self.movements = self._text.movements

    @property
    def pooled_checks(self) -> int:
        return self.memory.checks if self._memory_share else 0

    def suspects(self) -> list[str]:
        """The probes that deserve a second look. Logprobs ask for none when they are already significant."""
        unsettled = [] if self._logprobs.conclude({}).moved else self._logprobs.suspects()
        return list(dict.fromkeys([*self._text.suspects(), *unsettled]))

    def conclude(self, second: Sample) -> Decision:
        """`second` holds only the answers of the second looks."""
        text: list[Significance] = [self._text.conclude(second.texts)]
        if self._memory_share:
            text += self.memory.pooled_test(self._alpha * self._text_share, self._memory_share)
        logprobs = self._logprobs.conclude(
            {p: now for p, now in second.logprobs.items() if now and p in self.with_logprobs}
        )
        p_value = min(1.0, logprobs.p_value / LOGPROBS_SHARE, *(found.p_value / self._text_share for found in text))
        # Pooling names more probes than one check can, so it is heard only when this check alone shows nothing.
        moved = text[0].moved or min(text, key=lambda found: found.p_value).moved
        since = next((found.since for found in reversed(text[1:]) if found.moved), None)
        return Decision(p_value, moved, logprobs.moved, since)
