"""Gaussian mixtures against scikit-learn's, and the reader of points against pandas'."""

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from benchmarks.comparison import Comparison, Side


class Case(NamedTuple):
    """A mixture to fit, and how many iterations to time."""

    covariance: str
    n_points: int
    n_features: int
    n_components: int
    n_iter: int = 20
    #: How far apart the blobs are, in their own standard deviations in each feature.
    separation: int = 2

    def __str__(self) -> str:
        size = f"{self.n_points:,} x {self.n_features}, K = {self.n_components}"
        distance = {0: ", overlapping", 2: ""}.get(self.separation, ", far apart")
        return f"{self.covariance}, {size}{distance}"

    def points(self) -> tuple[np.ndarray, np.ndarray]:
        """Return blobs with standard deviation 10, and a rough guess at their means."""
        rng = np.random.default_rng(0)
        centres = rng.normal(scale=10 * self.separation, size=(self.n_components, self.n_features))
        X = rng.normal(centres[rng.integers(self.n_components, size=self.n_points)], 10)
        return X, rng.normal(centres, 10)


WIDE = Case("full", 5_000, 256, 4, n_iter=5, separation=0)
CASES = [
    Case("diag", 150, 2, 3, n_iter=100),
    Case("diag", 200_000, 2, 5),
    Case("diag", 100_000, 16, 10),
    Case("diag", 20_000, 8, 100),
    Case("diag", 50_000, 64, 10),
    Case("diag", 10_000, 256, 20),
    Case("full", 150, 2, 3, n_iter=100),
    Case("full", 50_000, 16, 10),
    Case("full", 10_000, 8, 100, n_iter=10),
    Case("full", 10_000, 64, 10, n_iter=10),
    Case("full", 10_000, 64, 10, n_iter=10, separation=0),
    WIDE,
    Case("tied", 50_000, 16, 10),
    Case("spherical", 100_000, 16, 10),
]
USUAL = [Case("diag", 100_000, 16, 10), Case("full", 50_000, 16, 10)]


def models(case: Case, means: np.ndarray) -> tuple[Any, Any]:
    """Return ours and scikit-learn's, set to run the same iterations from the same start."""
    from sklearn import mixture

    from latent import GaussianMixture
    from latent.gmm.kinds import KINDS

    precisions = KINDS[case.covariance].from_variances(np.full(means.shape, 1 / 400))
    shared = {
        "n_components": case.n_components,
        "covariance_type": case.covariance,
        "weights_init": np.full(case.n_components, 1 / case.n_components),
        "means_init": means,
        "precisions_init": precisions,
        "max_iter": case.n_iter,
        "tol": 0,
    }
    return GaussianMixture(**shared), mixture.GaussianMixture(**shared)


def quiet_fit(model: Any, X: np.ndarray) -> Any:
    """Fit without scikit-learn's warning that `tol=0` never converges."""
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit(X)


def fit_side(name: str, model: Any, X: np.ndarray, **settings: Any) -> Side:
    """Time a fit, and report its mean log-likelihood."""

    def quality(fitted: Any) -> str:
        return f"mean log-likelihood {fitted.score(X):.4f}"

    return Side(name, partial(quiet_fit, model, X), quality, **settings)


def iterations(case: Case) -> tuple[Side, Side]:
    """Both sides run the same iterations from the same start."""
    X, means = case.points()
    ours, peer = models(case, means)
    return (
        fit_side("latent", ours, X, units=case.n_iter),
        fit_side("scikit-learn", peer, X, units=case.n_iter),
    )


def whole_fit(case: Case) -> tuple[Side, Side]:
    """Each side chooses its own three starts and stops at the same tolerance."""
    from sklearn import mixture

    from latent import GaussianMixture

    X, _ = case.points()
    settings = {"covariance_type": case.covariance, "n_init": 3, "tol": 1e-4, "random_state": 0}
    return (
        fit_side("latent", GaussianMixture(case.n_components, **settings), X),
        fit_side("scikit-learn", mixture.GaussianMixture(case.n_components, **settings), X),
    )


def predictions(case: Case, method: str) -> tuple[Side, Side]:
    """Both sides call `method` of the same fitted mixture."""
    X, means = case.points()
    ours, peer = (quiet_fit(model, X[:5000]) for model in models(case._replace(n_iter=3), means))
    return (
        Side("latent", partial(getattr(ours, method), X)),
        Side("scikit-learn", partial(getattr(peer, method), X)),
    )


def second_core(case: Case) -> tuple[Side, Side]:
    """Our iterations on two threads and on one."""
    X, means = case.points()
    model, _ = models(case, means)
    return (
        fit_side("latent, two threads", model, X, units=case.n_iter, threads=2),
        fit_side("latent, one thread", model, X, units=case.n_iter),
    )


def reading(n_points: int) -> tuple[Side, Side]:
    """Both sides read one tab-separated file into features and labels."""
    import pandas as pd

    from latent.datasets.points import read_points, round_blobs

    folder = TemporaryDirectory()
    table = np.column_stack(round_blobs(n_points))
    np.savetxt(Path(folder.name, "points.txt"), table, fmt=["%.15g", "%.15g", "%d"], delimiter="\t")

    def side(name: str, read: Callable[[Path], Any]) -> Side:
        # The closure holds the folder, which is deleted with it.
        return Side(name, lambda: read(Path(folder.name, "points.txt")))

    def with_pandas(path: Path) -> tuple[np.ndarray, np.ndarray]:
        values = pd.read_csv(path, sep="\t", header=None).to_numpy()
        return values[:, :-1], values[:, -1].astype(int)

    return side("latent", read_points), side("pandas", with_pandas)


def comparisons() -> list[Comparison]:
    """The rows of the table, with the least ratio that each must keep."""

    def floor(case: Case) -> float:
        return 3.5 if case.covariance == "diag" and case.n_features <= 16 else 2

    large = Case("diag", 1_000_000, 8, 10, n_iter=10)
    return [
        *(Comparison(f"GMM iteration: {c}", partial(iterations, c), floor(c)) for c in CASES),
        *(Comparison(f"GMM fit, three starts: {c}", partial(whole_fit, c), 2) for c in USUAL),
        *(
            Comparison(f"GMM {method}: {case}", partial(predictions, case, method), 2)
            for method in ("predict", "predict_proba")
            for case in [*USUAL, WIDE]
        ),
        Comparison(f"GMM second core: {large}", partial(second_core, large)),
        *(Comparison(f"Read {n:,} points", partial(reading, n), 1) for n in (150, 200_000)),
    ]
