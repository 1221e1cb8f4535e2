"""Telling a user's mistake, and the machine's trouble, from a student's."""

import errno

_MACHINE_FAULTS = {
    *(errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO),
    *(errno.EMFILE, errno.ENOMEM),
}


class CourseError(Exception):
    """Something that the user can put right. The message names the place, cause and cure."""


def is_machine_fault(error: BaseException) -> bool:
    """Such as a full disk. It stops the run, and is never recorded against a student."""
    return isinstance(error, OSError) and error.errno in _MACHINE_FAULTS
