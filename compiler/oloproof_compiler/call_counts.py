"""The most calls that a run makes when none fails."""

from dataclasses import dataclass, field

from oloproof_schema.data.suite import Cases, Suite
from oloproof_schema.plans.base import Calls
from oloproof_schema.plans.run import CHUNK_BYTES, ScoreStep
from oloproof_schema.specs.evaluators import RubricJudge
from oloproof_schema.specs.system import SystemSpec


@dataclass
class ChunkSizes:
    """How many cases each chunk of the run's table will hold."""

    sizes: list[int] = field(default_factory=list)
    _bytes: int = CHUNK_BYTES

    def add(self, suite: Suite, cases: Cases) -> None:
        if self._bytes >= CHUNK_BYTES:
            self.sizes.append(0)
            self._bytes = 0
        self.sizes[-1] += len(cases)
        self._bytes += sum(map(len, cases.encoded.values()))


def calls_of(system: SystemSpec, chunk_sizes: list[int], copies: int, scores: list[ScoreStep]) -> Calls:
    # A batch never spans two chunks.
    each_pass = 0 if system.recorded else sum(-(-size // (system.batch_size or 1)) for size in chunk_sizes)
    judges = sum(isinstance(step.evaluator, RubricJudge) for step in scores)
    return Calls(system=each_pass * (1 + copies), judge=sum(chunk_sizes) * judges)
