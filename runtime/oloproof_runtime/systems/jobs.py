"""This module says what a worker must load for each kind of system."""

from oloproof_runtime.engine.workers.messages import Job
from oloproof_schema.systems.spec import SystemSpec

NO_OUTER_TIMEOUT_S = 1_000_000.0
"""For our HTTP clients, which time each request themselves."""


def system_job(system: SystemSpec, concurrency: int, secrets: list[str], files: dict[str, str]) -> Job:
    if system.http:
        arguments = system.http.model_dump(exclude={"version"})
        arguments["timeout_s"] = system.http.timeout_s or system.timeout_s
        factory = "oloproof_runtime.systems.http_client:load_service"
        return Job("the system", factory, arguments, concurrency, NO_OUTER_TIMEOUT_S, secrets=secrets)
    if system.chat:
        factory = "oloproof_runtime.systems.chat_system:load"
        return Job(
            "the system", factory, {"spec": system.chat.plain()}, concurrency, NO_OUTER_TIMEOUT_S, secrets=secrets
        )
    if system.model:
        factory, arguments = "oloproof_runtime.systems.saved_model:load", {"path": system.model}
    else:
        factory = "oloproof_runtime.systems.user_code:load_system"
        arguments = {
            "name": system.callable,
            "config": system.config,
            "table": system.takes_tables and system.batch_format,
        }
    pace = concurrency, system.timeout_s, system.load_timeout_s, system.rows_per_call
    return Job(
        f"`{system.model or system.callable}`",
        factory,
        arguments,
        *pace,
        system.takes_tables,
        secrets=secrets,
        files=files,
    )
