"""The assignment `gmm`: a mixture of diagonal Gaussians, built from its steps."""

from pathlib import Path

import numpy as np

from autograder.questions import Assignment
from latent.datasets.points import round_blobs, two_moons, unequal_blobs

from . import probes
from .fit_questions import BEST_OF_RESTARTS, CLASSIC_START, FIT_GMM, RUN_EM
from .step_questions import E_STEP, LOG_SUM_EXP, M_STEP, PARTLY_LABELLED


def write_data(folder: Path) -> None:
    """Write the three sets of points that the experiments read."""
    for generate in (round_blobs, unequal_blobs, two_moons):
        table = np.column_stack(generate())
        path = folder / f"{generate.__name__}.txt"
        np.savetxt(path, table, fmt=["%.6f", "%.6f", "%d"], delimiter="\t")


ASSIGNMENT = Assignment(
    [
        LOG_SUM_EXP, E_STEP, M_STEP, CLASSIC_START, RUN_EM, BEST_OF_RESTARTS, FIT_GMM,
        PARTLY_LABELLED,
    ],
    probes=probes,
    write_data=write_data,
)  # fmt: skip
