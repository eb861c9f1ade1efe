"""Says what a worker must load for each kind of system."""

from oloproof_runtime.calls.messages import Job
from oloproof_schema.specs.system import SystemSpec

NO_OUTER_TIMEOUT_S = 1_000_000.0
"""For our HTTP clients, which time each request themselves."""


def system_job(system: SystemSpec, concurrency: int, secrets: list[str]) -> Job:
    if system.http:
        arguments = system.http.model_dump(exclude={"version"})
        arguments["timeout_s"] = system.http.timeout_s or system.timeout_s
        factory = "oloproof_runtime.calls.http_system:load"
        return Job("the system", factory, arguments, concurrency, NO_OUTER_TIMEOUT_S, secrets=secrets)
    if system.chat:
        factory = "oloproof_runtime.calls.chat_system:load"
        return Job(
            "the system", factory, {"spec": system.chat.plain()}, concurrency, NO_OUTER_TIMEOUT_S, secrets=secrets
        )
    return Job(
        f"`{system.callable}`",
        "oloproof_runtime.calls.user_code:load_system",
        {"name": system.callable, "config": system.config},
        concurrency,
        system.timeout_s,
        system.load_timeout_s,
        system.batch_size,
        secrets,
    )
