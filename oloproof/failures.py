"""This module turns any exception into an error with a message and an exit code."""

import errno
import os

from oloproof_schema.errors import InputError, OloproofError, Place, RunError

_BAD_PATH = (errno.ENOENT, errno.EISDIR, errno.ENOTDIR, errno.EEXIST, errno.EACCES, errno.EROFS, errno.ENAMETOOLONG)


def explained(error: BaseException, if_interrupted: str | None = None) -> OloproofError:
    if isinstance(error, OloproofError):
        return error
    if os.environ.get("OLOPROOF_DEBUG"):
        raise error
    if isinstance(error, KeyboardInterrupt):
        return RunError("interrupted", if_interrupted)
    if isinstance(error, MemoryError):
        return RunError("out of memory")
    if isinstance(error, OSError) and error.strerror:
        path = error.filename2 or error.filename
        place = Place(os.path.relpath(path)) if isinstance(path, str) else None
        return (InputError if error.errno in _BAD_PATH else RunError)(error.strerror.lower(), place=place)
    hint = "this is a bug in Oloproof; set OLOPROOF_DEBUG=1 for a traceback to report"
    return RunError(f"internal error: {type(error).__name__}: {error}", hint)
