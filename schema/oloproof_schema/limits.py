"""This module defines sizes past which input is refused."""

SPEC_BYTES = 5_000_000
SPEC_NODES = 1_000_000
NESTING = 100
CONCURRENCY = 1024
RECORD_BYTES = 64_000_000
IMAGE_PIXELS = 100_000_000
