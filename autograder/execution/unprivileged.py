"""Confinement for a container without Landlock, where the grader is root: become another user."""

import errno
import os
from pathlib import Path

from autograder.execution.confinement import REFUSED_CALLS
from autograder.execution.pools import allow_process_pools

NOBODY = 65534


def become_nobody() -> None:
    """Give the working folder to `nobody`, and be that user for good, without a network."""
    import pyseccomp

    allow_process_pools()
    folder = Path.cwd()
    for parent, folders, files in os.walk(folder):
        for name in [".", *folders, *files]:
            os.chown(Path(parent, name), NOBODY, NOBODY, follow_symlinks=False)

    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    # A hard link would have the next worker in this folder hand over the file that it leads to.
    for call in [*REFUSED_CALLS, "link", "linkat"]:
        rules.add_rule(pyseccomp.ERRNO(errno.EACCES), call)
    rules.load()  # It also bars regaining privileges through programs such as su.
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
