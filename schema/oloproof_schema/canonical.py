"""This module defines the one JSON encoder, and the digests built on it.

Data keeps its key order, because a model may read `features.values()`. Fingerprints sort keys.
NaN and the infinities are written as null.
"""

import hashlib
from collections.abc import Iterable
from typing import Any

import msgspec

_encoder = msgspec.json.Encoder()
_sorted_encoder = msgspec.json.Encoder(order="sorted")
_decoder = msgspec.json.Decoder()

encode = _encoder.encode
encode_lines = _encoder.encode_lines
decode = _decoder.decode
decode_lines = _decoder.decode_lines


def pretty(value: Any) -> str:
    return msgspec.json.format(encode(value), indent=2).decode() + "\n"


def join_lines(lines: Iterable[bytes]) -> bytes:
    return b"\n".join([*lines, b""])


def digest_bytes(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def fingerprint(kind: str, value: Any) -> str:
    """The digest of a value's meaning. `kind` keeps equal values of different things apart."""
    return digest_bytes(kind.encode() + b"\0" + _sorted_encoder.encode(value))
