"""Times whole processes."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import median

OLOPROOF = str(Path(sys.executable).with_name("oloproof"))

# A child's peak memory starts at its parent's, so a small process does the launching.
LAUNCHER = """
import os, sys, time
started = time.perf_counter()
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - started, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""


@dataclass
class Timing:
    seconds: float
    megabytes: float
    """The peak memory of the largest process."""

    def __str__(self):
        return f"{self.seconds:.3g} s, {self.megabytes:.0f} MB"


def timed(command, cwd, repeats=3, allowed=(0,), before=None, env=None):
    """The median of several runs. `before` is called ahead of each, outside the timing."""
    # Installed packages have cached bytecode, so a checkout is timed with it too.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"} | (env or {})
    timings = []
    for _ in range(repeats):
        if before:
            before()
        launch = [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)]
        done = subprocess.run(launch, cwd=cwd, env=environment, capture_output=True, check=True)
        seconds, kilobytes, code = map(float, done.stdout.split())
        if code not in allowed:
            raise SystemExit(f"{command} exited {code:g}:\n{done.stderr.decode()[-2000:]}")
        timings.append(Timing(seconds, kilobytes / 1000))
    return Timing(median(timing.seconds for timing in timings), max(timing.megabytes for timing in timings))
