"""This module finds the hosts that a plan contacts and the secrets that it names.

A secret's value never gets into one.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from oloproof_compiler.document import DataPath, Document
from oloproof_schema.errors import Diagnostic
from oloproof_schema.systems.endpoint import EndpointSpec
from oloproof_schema.variables import REFERENCE, sounds_secret, variables_in

_HOST = re.compile(r"(?:https?://)?([^/?#]*)")
_KEY_ITSELF = re.compile(r"(?:[a-z]+_)*(?=.*[a-z])(?=.*[A-Z0-9])[A-Za-z0-9]{30,}$")
_OURS_TO_SEND = {
    "model": "set `model` beside `extra_body`",
    "messages": "the messages come from the prompt",
    "stream": "replies are read whole",
}


@dataclass
class Network:
    hosts: set[str] = field(default_factory=set)
    secrets: set[str] = field(default_factory=set)

    def add_service(self, document: Document, at: DataPath, url_key: str, url: str, headers: Mapping[str, str]) -> None:
        self.secrets |= {*variables_in(dict(headers)), *filter(sounds_secret, variables_in(url))}
        self.secrets |= set(variables_in(url.partition("?")[2]))
        self.add_settings(document, (*at, "headers"), headers)
        if not REFERENCE.match(url) and not _is_address(REFERENCE.sub("1", url)):
            document.report((*at, url_key), "this is not a web address", "write it as `https://host/path`")
            return
        found = _HOST.match(url)
        credentials, _, host = (found[1] if found else "").rpartition("@")
        self.hosts.add(host)
        query = parse_qsl(url.partition("?")[2])
        if credentials or any(sounds_secret(name) and not variables_in(value) for name, value in query):
            _refuse_literal(document, (*at, url_key), "put it in a header or the query as `${NAME}`")

    def add_endpoint(self, document: Document, at: DataPath, endpoint: EndpointSpec) -> None:
        self.add_service(document, at, "base_url", endpoint.base_url, endpoint.headers)
        self.add_settings(document, (*at, "query"), endpoint.query)
        self.add_body(document, at, endpoint.extra_body)
        if endpoint.api_key_env and _KEY_ITSELF.match(endpoint.api_key_env):
            _refuse_literal(document, (*at, "api_key_env"), "write the name of the variable that holds the key")
        elif endpoint.api_key_env:
            self.secrets.add(endpoint.api_key_env)

    def add_body(self, document: Document, at: DataPath, extra_body: Mapping[str, Any]) -> None:
        self.add_settings(document, (*at, "extra_body"), extra_body)
        for key in _OURS_TO_SEND:
            if extra_body.get(key, False) is not False:
                document.report((*at, "extra_body", key), f"`{key}` cannot be set here", _OURS_TO_SEND[key], key=True)

    def add_settings(self, document: Document, at: DataPath, settings: Mapping[str, Any]) -> None:
        self.secrets.update(filter(sounds_secret, variables_in(dict(settings))))
        for name, value in settings.items():
            is_credential = sounds_secret(name) if at[-1] not in ("config", "extra_body") else _is_api_key(name)
            if is_credential and isinstance(value, str) and value and not variables_in(value):
                _refuse_literal(document, (*at, name), "write `${NAME}`, and set NAME in the environment")


def _is_api_key(name: str) -> bool:
    """Stricter than for headers: in a model's settings, `label_key` and `pad_token` are no secrets."""
    return re.search(r"(api_?key|(access|auth|api|hf)_token|secret|password)$", name, re.IGNORECASE) is not None


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _refuse_literal(document: Document, at: DataPath, hint: str) -> None:
    place = replace(document.place(at), source=None)
    document.problems.append(Diagnostic("a secret written here would be stored in plans and evidence", place, hint))
