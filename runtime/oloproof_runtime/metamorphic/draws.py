"""This module makes random numbers that depend on the transform and the case alone, never on order, chunking or a
library's version.

The transform's size is left out too, so a larger size moves a case further the same way and curves are smooth.
"""

import re
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from oloproof_schema.canonical import fingerprint

Seeds = NDArray[np.uint64]

_POSITIONAL_ID = re.compile(rb'^"row-\d+"$', re.MULTILINE)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def case_seeds(ids: list[bytes], inputs: list[bytes]) -> Seeds:
    """From encoded columns. The id sets equal inputs apart, unless it only says where the case stands."""
    names = _POSITIONAL_ID.sub(b"", b"\n".join(ids)).split(b"\n")
    digests = [blake2b(name + line, digest_size=8).digest() for name, line in zip(names, inputs, strict=True)]
    return np.frombuffer(b"".join(digests), dtype="<u8")


def stream(seeds: Seeds, kind: str, path: str | None, seed: int) -> Seeds:
    """Each case's seed for one field of one transform."""
    return _mixed(seeds ^ np.uint64(int(fingerprint("stream", [kind, path or "", seed])[:16], 16)))


def uniform(seeds: Seeds, index: int | Seeds = 0) -> NDArray[np.float64]:
    """Each seed's draw number `index` from SplitMix64, strictly between 0 and 1."""
    steps = np.atleast_1d(np.asarray(index, dtype=np.uint64)) + np.uint64(1)
    return ((_mixed(seeds + steps * _GOLDEN) >> np.uint64(12)) + 0.5) / 2.0**52


def normal(seeds: Seeds, index: Seeds) -> NDArray[np.float64]:
    radius = np.sqrt(-2 * np.log(uniform(seeds, index * np.uint64(2))))
    angle = 2 * np.pi * uniform(seeds, index * np.uint64(2) + np.uint64(1))
    # The last digits of log and cos differ between processors.
    draws: NDArray[np.float64] = np.round(radius * np.cos(angle), 6)
    return draws


def _mixed(state: Seeds) -> Seeds:
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))
