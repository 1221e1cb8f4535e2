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
    dtype: str = "float64"
    #: How far apart the blobs are, in their own standard deviations in each feature.
    separation: int = 2

    def __str__(self) -> str:
        size = f"{self.n_points:,} x {self.n_features}, K = {self.n_components}"
        kind = "" if self.dtype == "float64" else f", {self.dtype}"
        distance = {0: ", overlapping", 2: ""}.get(self.separation, ", far apart")
        return f"{self.covariance}, {size}{kind}{distance}"

    def points(self) -> tuple[np.ndarray, np.ndarray]:
        """Return blobs with standard deviation 10, and a rough guess at their means."""
        rng = np.random.default_rng(0)
        centres = rng.normal(scale=10 * self.separation, size=(self.n_components, self.n_features))
        X = rng.normal(centres[rng.integers(self.n_components, size=self.n_points)], 10)
        return X.astype(self.dtype), rng.normal(centres, 10)


CASES = [
    Case("diag", 150, 2, 3, n_iter=100),
    Case("diag", 200_000, 2, 5),
    Case("diag", 2_000_000, 2, 5, n_iter=10),
    Case("diag", 100_000, 16, 10),
    Case("diag", 100_000, 8, 2),
    Case("diag", 20_000, 8, 100),
    Case("diag", 50_000, 64, 10),
    Case("diag", 100_000, 16, 10, dtype="float32"),
    Case("diag", 100_000, 16, 10, dtype="int32"),
    Case("diag", 100_000, 16, 10, separation=10),
    Case("full", 150, 2, 3, n_iter=100),
    Case("full", 100_000, 2, 5),
    Case("full", 50_000, 16, 10),
    Case("full", 500_000, 16, 10, n_iter=5),
    Case("full", 100_000, 8, 2),
    Case("full", 10_000, 8, 100, n_iter=10),
    Case("full", 10_000, 64, 10, n_iter=10),
    Case("full", 10_000, 64, 10, n_iter=10, separation=0),
    Case("full", 5_000, 256, 4, n_iter=5, separation=0),
    Case("full", 50_000, 16, 10, dtype="float32"),
]
LARGE = [Case("diag", 1_000_000, 8, 10, n_iter=30), Case("full", 200_000, 16, 10)]


def models(case: Case, means: np.ndarray) -> tuple[Any, Any]:
    """Return ours and scikit-learn's, set to run the same iterations from the same start."""
    from sklearn import mixture

    from latent import GaussianMixture

    variances = np.full(means.shape, 400.0)
    precisions = 1 / variances
    if case.covariance == "full":
        precisions = precisions[:, :, None] * np.eye(case.n_features)
    shared = {
        "n_components": case.n_components,
        "covariance_type": case.covariance,
        "weights_init": np.full(case.n_components, 1 / case.n_components),
        "means_init": means,
        "max_iter": case.n_iter,
        "tol": 0,
    }
    return (
        GaussianMixture(variances_init=variances, **shared),
        mixture.GaussianMixture(precisions_init=precisions, **shared),
    )


def quiet_fit(model: Any, X: np.ndarray) -> Any:
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit(X)


def fit_side(name: str, model: Any, X: np.ndarray, **settings: int) -> Side:
    def quality(fitted: Any) -> str:
        return f"mean log-likelihood {fitted.score(X):.4f}"

    return Side(name, partial(quiet_fit, model, X), quality, **settings)


def iterations(case: Case) -> tuple[Side, Side]:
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
    X, means = case.points()
    ours, peer = (quiet_fit(model, X[:5000]) for model in models(case._replace(n_iter=3), means))
    return (
        Side("latent", partial(getattr(ours, method), X)),
        Side("scikit-learn", partial(getattr(peer, method), X)),
    )


def second_core(case: Case) -> tuple[Side, Side]:
    X, means = case.points()
    model, _ = models(case, means)
    return (
        fit_side("latent, two threads", model, X, units=case.n_iter, threads=2),
        fit_side("latent, one thread", model, X, units=case.n_iter),
    )


def kernel(case: Case) -> tuple[Side, Side]:
    """One pass over the points, against the products and exponentials that it cannot avoid."""
    from latent.gmm import Mixture, diagonal, em, full
    from latent.gmm.tables import point_blocks, tabulate

    X, _ = case.points()
    family = diagonal if case.covariance == "diag" else full
    model = models(case._replace(n_iter=3), case.points()[1])[0].fit(X)
    mixture = Mixture(model.weights_, model.means_, model.covariances_)
    tables = [tabulate(X[rows], X[0] * 0) for rows in point_blocks(X, case.n_components)]
    # A diagonal Gaussian has terms in x and x^2. A full one needs half of a D x D matrix.
    rows_each = 2 if case.covariance == "diag" else case.n_features // 2
    coefficients = np.full((case.n_components * rows_each, tables[0].shape[1]), 1e-5)

    def bare() -> None:
        for table in tables:
            products = coefficients @ table.T
            np.exp(products[: case.n_components], out=products[: case.n_components])
            products @ table

    return Side("latent", partial(em.sweep, family, tables, mixture)), Side("bare products", bare)


def reading(n_points: int) -> tuple[Side, Side]:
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
    def target(case: Case) -> float:
        return 5 if case.covariance == "diag" and case.n_features <= 16 else 2

    usual = [Case("diag", 100_000, 16, 10), Case("full", 50_000, 16, 10)]
    return [
        *(Comparison(f"GMM iteration: {c}", partial(iterations, c), target(c)) for c in CASES),
        *(Comparison(f"GMM fit, three starts: {c}", partial(whole_fit, c), 2) for c in usual),
        *(
            Comparison(f"GMM {method}: {case}", partial(predictions, case, method), 2)
            for method in ("predict", "predict_proba")
            for case in CASES
        ),
        *(Comparison(f"GMM second core: {c}", partial(second_core, c), 1.6) for c in LARGE),
        *(Comparison(f"GMM pass against its limit: {c}", partial(kernel, c)) for c in usual),
        *(Comparison(f"Read {n:,} points", partial(reading, n), 1) for n in (150, 200_000)),
    ]
