"""What a benchmark is: our way and a peer's way of doing the same work."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Side:
    """One way to do the work. Only `run` is timed; `quality` describes what it returned."""

    name: str
    run: Callable[[], Any]
    quality: Callable[[Any], str] | None = None
    #: How many iterations or submissions one run holds, if the time is given for each.
    units: int = 1
    threads: int = 1
    #: `run` starts a command, and returns the peak megabytes of its largest process.
    is_command: bool = False
    #: Gives the seconds from what `run` returned, where only the work itself can time them.
    own_clock: Callable[[Any], float] | None = None


@dataclass(frozen=True)
class Comparison:
    """One row of the table. `sides` prepares the input and returns (ours, the peer or None)."""

    work: str
    sides: Callable[[], tuple[Side, Side | None]]
    #: The ratio of the peer's time to ours that we aim for.
    target: float | None = None
    #: The most seconds that we aim to take, for work without a peer.
    budget: float | None = None
