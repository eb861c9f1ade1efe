"""Times whole processes."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryFile

OLOPROOF = str(Path(sys.executable).with_name("oloproof"))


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
        with TemporaryFile() as log:
            started = time.perf_counter()
            process = subprocess.Popen(list(map(str, command)), cwd=cwd, env=environment, stdout=log, stderr=log)
            _, status, usage = os.wait4(process.pid, 0)
            timings.append(Timing(time.perf_counter() - started, usage.ru_maxrss / 1000))
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode not in allowed:
                log.seek(0)
                raise SystemExit(f"{command} exited {process.returncode}:\n{log.read().decode()[-2000:]}")
    return Timing(median(timing.seconds for timing in timings), max(timing.megabytes for timing in timings))
