"""This module starts a worker before anything else, on the saved model if there is one, as imports take the longest.

It only glances at the spec. If the compiled plan turns out to name another model, the worker goes unused.
"""

import os
from contextlib import AbstractContextManager, nullcontext
from itertools import pairwise
from pathlib import Path

from oloproof_runtime.engine.workers.head_start import head_start
from oloproof_runtime.engine.workers.messages import Job
from oloproof_schema.limits import CONCURRENCY
from oloproof_schema.names import CONFIG_NAME


def _model_job(config: Path, text: str | None) -> Job | None:
    from ruamel.yaml import YAML

    try:
        text = text or config.read_text("utf-8-sig")
        if "model" not in text or len(text) > 20_000:
            return None
        model = config.parent / YAML(typ="safe", pure=True).load(text)["system"]["model"]
    except Exception:  # The compiler explains whatever is wrong.
        return None
    if not os.path.exists(model):
        return None
    arguments = {"path": Path(os.path.relpath(model, config.parent)).as_posix()}
    loader = "oloproof_runtime.systems.saved_model:load"
    return Job("the model", loader, arguments, CONCURRENCY, 300, batch_size=1, takes_cells=True)


def early_worker(config: Path, text: str | None = None) -> AbstractContextManager[None]:
    config = config.absolute()
    return head_start(_model_job(config, text), config.parent)


def early_worker_for(flags: list[str]) -> AbstractContextManager[None]:
    """For the flags of `run`. One that could change or refuse the system leaves it to the plan."""
    words = [word for flag in flags for word in flag.split("=", 1)]
    if {"--all", "--plan", "--scheduler", "--show-output", "--help", "-h"}.intersection(words) or any(
        word.startswith("system") for word in words
    ):
        return nullcontext()
    config = Path(dict(pairwise(words)).get("--config", CONFIG_NAME))
    return early_worker(config / CONFIG_NAME if os.path.isdir(config) else config)
