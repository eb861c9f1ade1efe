"""This module cross-checks `drift.yaml`, and works out what its sample counts can detect."""

from collections.abc import Mapping

from oloproof_compiler.document import DataPath, Document
from oloproof_compiler.release.checks import check_unique
from oloproof_compiler.scoring.checks import check_json_schema, check_pattern
from oloproof_compiler.session import Session
from oloproof_compiler.systems.network import Network
from oloproof_compiler.systems.user_code import check_callable
from oloproof_schema.drift.baseline import Entry
from oloproof_schema.drift.spec import DriftSpec
from oloproof_schema.errors import listed
from oloproof_schema.systems.endpoint import EndpointSpec
from oloproof_stats.drift_power import first_look_can_reach, second_look_size

_EMBEDDING_KEYS = ("model", "base_url", "api_key_env", "headers", "query")
_CHAT_KEYS = (
    *("prompt", "prompt_file", "messages", "system_prompt", "system_prompt_file"),
    *("extra_body", "required_tools", "max_output_tokens"),
)


def check_watched(session: Session, document: Document, spec: DriftSpec, network: Network) -> None:
    """That there is one thing to watch, and that the probes suit it."""
    given = [key for key in ("endpoint", "endpoints", "system") if document.get(key) is not None]
    if len(given) > 1:
        document.report((given[1],), f"{listed(given)} cannot be used together", key=True)
    if spec.system is None:
        for target in spec.targets:
            network.add_endpoint(document, ("endpoints", target) if target else ("endpoint",), spec.of(target).endpoint)
    else:
        network.add_settings(document, ("system", "config"), spec.system.config)
        if http := spec.system.http:
            network.add_service(document, ("system", "http"), "url", http.url, http.headers)
        else:
            check_callable(session, document, ("system", "callable"))
    for index, probe in enumerate(spec.probes):
        at: DataPath = ("probes", index)
        network.add_body(document, at, probe.extra_body)
        for key in _CHAT_KEYS if spec.system else ():
            if getattr(probe, key):
                document.report((*at, key), f"`{key}` is for an endpoint", "a `system` is given `input`", key=True)
        if probe.input is not None and not spec.system:
            document.report((*at, "input"), "`input` is for a `system`", "an endpoint is given `prompt`", key=True)


def check_probes(document: Document) -> None:
    check_unique(document, ("probes",), "id")
    for index in document.indices("probes"):
        at: DataPath = ("probes", index)
        if isinstance(document.get(*at, "regex"), str):
            check_pattern(document, (*at, "regex"))
        if isinstance(document.get(*at, "schema"), dict):
            check_json_schema(document, (*at, "schema"))
        required = _texts(document, (*at, "required_substrings"))
        for banned in _texts(document, (*at, "banned")):
            if clash := next((text for text in required if banned.casefold() in text.casefold()), None):
                message = f"no answer can hold `{clash}` and not `{banned}`"
                document.report((*at, "banned"), message, "banned text counts in any case, and within longer words")


def _texts(document: Document, at: DataPath) -> list[str]:
    value = document.get(*at)
    return [item for item in (value if isinstance(value, list) else [value]) if item and isinstance(item, str)]


def embedding_endpoint(document: Document, spec: DriftSpec, network: Network) -> EndpointSpec | None:
    similarity = spec.similarity
    given = {key: value for key in _EMBEDDING_KEYS if (value := getattr(similarity, key))}
    if similarity.method != "embedding":
        for key in given:
            document.report(("similarity", key), f"`{key}` is for embeddings", "add `method: embedding`", key=True)
        return None
    if not similarity.model:
        document.report(("similarity",), "embedding similarity needs a `model`", "name the embedding model")
        return None
    inherited = {"timeout_s", "retries"}
    # The chat endpoint's key and headers go to no other address.
    if similarity.base_url in (None, spec.endpoint.base_url):
        inherited |= {"base_url", "api_key_env", "headers", "query"}
    endpoint = EndpointSpec.model_validate(spec.endpoint.model_dump(include=inherited) | given)
    network.add_endpoint(document, ("similarity",), endpoint)
    return endpoint


def plan_test(document: Document, spec: DriftSpec, entries: Mapping[str, Entry]) -> tuple[dict[str, int], list[str]]:
    """For the probes that have a baseline: each tested one's second look, and those that the floor alone can condemn.

    The warnings also cover the other probes, with the baseline that they will get.
    """
    answers = {probe.id: entries[probe.id].answers for probe in spec.probes if probe.id in entries}
    sizes = {probe.id: spec.samples.baseline for probe in spec.probes} | {p: len(a) for p, a in answers.items()}
    fresh, alpha = spec.samples.check, spec.alpha
    looks = {size: second_look_size(size, alpha, len(sizes)) for size in set(sizes.values())}
    too_few = {size for size in looks if not looks[size] and not first_look_can_reach([size], fresh, alpha)}
    weak = {probe for probe, size in sizes.items() if size in too_few}
    # Answers that never varied say no more than one answer does.
    unvarying = {probe for probe in weak if len(set(answers.get(probe, ()))) == 1}
    floor_alone = unvarying | {probe for probe, size in sizes.items() if size == 1}
    tested = [size for probe, size in sizes.items() if probe not in floor_alone and (probe in answers or not answers)]
    if not first_look_can_reach(tested, fresh, alpha):
        floor_alone |= weak
    hint = "record more answers: set `samples.baseline` to 10 or more, and run `oloproof drift baseline`"
    for probes, consequence in (
        (floor_alone, "so the similarity floor alone decides, and a model's own noise can trip it"),
        (weak - floor_alone, "unless several probes change together"),
    ):
        if probes:
            message = f"the sample counts of {listed(sorted(probes), 3)} cannot reach alpha {alpha:g}, {consequence}"
            document.report(("samples",) if document.get("samples") else ("probes",), message, hint, severity="warning")
    second_looks = {probe: looks[sizes[probe]] for probe in answers if sizes[probe] > 1}
    return second_looks, [probe for probe in answers if probe in floor_alone]
