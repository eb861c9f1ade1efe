"""Random sequences of commands and edits, against a small model of the truth."""

import random
from dataclasses import dataclass, field

import pytest

from support.project import cases

APP = """
import os, subprocess

WORD = subprocess.getoutput("cat weights.dat")

def predict(case):
    if os.environ.get("KILL"):
        os.kill(os.getppid(), 9)
    return {"label": WORD[0]}
"""
ACCURATE = {"id": "accurate", "metric": "correct", "min": 0.8}
NO_WORSE = {"id": "no-worse", "metric": "correct", "kind": "non_inferiority", "margin": 0.2}


@dataclass
class World:
    """Each action changes the project and the truth alike. No state is ever returned to."""

    project: object
    draw: random.Random
    compares: bool
    version: int = 0
    is_good: bool = True
    size: int = 50
    runs: list = field(default_factory=list)
    is_unfinished: bool = False
    is_compared: bool = False
    leaked_size: int = 0

    @property
    def now(self):
        return self.version, self.is_good, self.size

    @property
    def may_ship(self):
        is_current = self.runs[-1:] == [self.now] and not self.is_unfinished
        return is_current and self.is_good and (self.is_compared or not self.compares) and self.leaked_size != self.size

    def retrain(self):
        self.version, self.is_good = self.version + 1, self.draw.random() < 0.75
        self.project.write("weights.dat", f"{'a' if self.is_good else 'b'}{self.version}")

    def edit_suite(self):
        self.size += 1
        self.project.write("suite.jsonl", cases(self.size))

    def check(self, row):
        self.project.write("train.jsonl", [row])
        return self.project.cli("leakage", "check", "--training", "train.jsonl", "--record").code

    def record_a_leak(self):
        assert self.check({"n": self.size - 1, "say": "a"}) == 3
        self.leaked_size = self.size

    def record_clean(self):
        assert self.check({"n": -1, "say": "z"}) == 0
        self.leaked_size = 0

    def run(self):
        if self.leaked_size != self.size:
            self.record_clean()
        self.runs.append(self.now)
        self.is_unfinished = self.is_compared = False
        assert (self.project.cli("run").code == 0) == self.may_ship

    def kill(self):
        self.project.spawn("run", env={"KILL": "1"}).communicate()
        self.is_unfinished = True

    def compare(self):
        if self.compares and len(self.runs) > 1 and self.runs[-1] == self.now:
            code = self.project.cli("compare", "latest", "latest~1").code
            if self.leaked_size != self.size and self.is_good:
                assert code == 0
            self.is_compared = self.is_good

    def gate_and_status(self):
        assert (self.project.cli("gate").code == 0) == self.may_ship
        assert (self.project.cli("status").code == 0) == self.may_ship


@pytest.mark.parametrize("seed", range(6))
def test_exit_0_exactly_when_the_current_system_has_passed(project, seed):
    world = World(project, random.Random(seed), compares=seed % 2 == 1)
    project.setup(app=APP, rules=[ACCURATE, *[NO_WORSE] * world.compares], policy={"leakage": "required"})
    world.retrain()
    actions = {
        "run": 5,
        "compare": 4,
        "retrain": 2,
        "edit_suite": 1,
        "record_a_leak": 1,
        "record_clean": 2,
        "kill": 0.5,
    }
    for action in ["run", *world.draw.choices(list(actions), list(actions.values()), k=22)]:
        print(action)
        getattr(world, action)()
        if world.draw.random() < 0.6:
            world.gate_and_status()
