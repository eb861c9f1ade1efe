"""This module starts a worker on a saved model before anything else, since importing its library takes the longest.

It only glances at the spec. If the compiled plan turns out to name another model, the worker goes unused.
"""

import os
from contextlib import AbstractContextManager, nullcontext
from itertools import pairwise
from pathlib import Path

from oloproof_schema.names import CONFIG_NAME

_MOST_CONCURRENCY = 1024


def early_worker(config: Path, text: str | None = None) -> AbstractContextManager[None]:
    from ruamel.yaml import YAML

    try:
        text = text or config.read_text("utf-8-sig")
        model = (
            YAML(typ="safe", pure=True).load(text)["system"]["model"]
            if "model" in text and len(text) < 20_000
            else None
        )
    except Exception:  # The compiler explains whatever is wrong.
        model = None
    root = config.absolute().parent
    if not (isinstance(model, str) and os.path.exists(root / model)):
        return nullcontext()
    from oloproof_runtime.engine.workers.head_start import head_start
    from oloproof_runtime.engine.workers.messages import Job

    arguments = {"path": Path(os.path.relpath(root / model, root)).as_posix()}
    job = Job(
        "the model",
        "oloproof_runtime.systems.saved_model:load",
        arguments,
        _MOST_CONCURRENCY,
        300,
        batch_size=1,
        takes_cells=True,
    )
    return head_start(job, root)


def early_worker_for(flags: list[str]) -> AbstractContextManager[None]:
    """For the flags of `run`. One that could change or refuse the system leaves it to the plan."""
    words = [word for flag in flags for word in flag.split("=", 1)]
    if {"--all", "--plan", "--scheduler", "--show-output", "--help", "-h"}.intersection(words) or any(
        word.startswith("system") for word in words
    ):
        return nullcontext()
    config = Path(dict(pairwise(words)).get("--config", CONFIG_NAME))
    return early_worker(config / CONFIG_NAME if os.path.isdir(config) else config)
