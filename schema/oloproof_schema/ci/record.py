"""This module defines a commit at which a project was gated.

It tells a pull request whether that evidence still holds.
"""

from oloproof_schema.base import Digest
from oloproof_schema.record import Record


class GatedCommit(Record):
    """Every path is from the top of the repository."""

    folder = "commits"

    path: str
    """The project's folder."""
    commit: str
    exit_code: int
    uses: list[Digest]
    """The files and folders outside its own that it is known to use. Their names are content, so these are digests."""
    apart: list[str]
    """The other projects' folders of which it used nothing."""
    ignore: list[str]
    """The globs of `system.ignore` that lead out of its folder."""
