"""A digest of an answer's wrong result, by which `latent similar` finds the same one elsewhere."""

import hashlib

import numpy as np

from autograder.judging.cases import Cases
from autograder.selfcheck.compare import Comparison
from autograder.selfcheck.verdict import Verdict

#: The steps into which the largest entry is cut. Other ways of rounding differ by far less.
STEPS = 1e5
#: Not a half, so that a fraction such as 1/64 does not lie on the edge between two steps.
EDGE = 1 / np.pi


def wrong_result(verdict: Verdict, cases: Cases) -> str:
    """Of the first result that tells one fault from another, unless the mistake is a known one."""
    for number, finding in enumerate(verdict.findings):
        mismatch = finding.mismatch if finding.fault else None
        if mismatch and _is_telling(mismatch):
            if any(diagnosis in verdict.diagnosis for diagnosis in cases.mistakes):
                return ""
            text = f"{number} {finding.case.label} {mismatch.got.shape}".encode()
            return hashlib.sha256(text + _rounded(mismatch.got).tobytes()).hexdigest()[:16]
    return ""


def _is_telling(mismatch: Comparison) -> bool:
    """Many faults give NaN, zeros, one whole number, or the right numbers in another shape."""
    if not {mismatch.got.dtype.kind, mismatch.expected.dtype.kind} <= set("iuf"):
        return False
    got, expected = mismatch.got.ravel(), mismatch.expected.ravel()
    finite = np.isfinite(got)
    if len(np.unique(got[finite])) < 2 and not np.any(got[finite] % 1):
        return False
    if got.size != expected.size:
        return True
    return not np.array_equal(_rounded(np.sort(got[finite])), _rounded(np.sort(expected[finite])))


def _rounded(values: np.ndarray) -> np.ndarray:
    """The entries as shares of the largest, and then the size of that one."""
    values = np.nan_to_num(values.astype(float).ravel(), nan=0, posinf=0, neginf=0)
    largest = np.abs(values).max(initial=0) or 1
    return np.floor(np.append(values / largest, np.log(largest)) * STEPS + EDGE).astype("<i8")
