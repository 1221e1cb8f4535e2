"""The probes of an assignment that has none of its own. They are in `ready_made.py`."""

from autograder.selfcheck.ready_made import *  # noqa: F403
