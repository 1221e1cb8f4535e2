"""The four kinds of covariance: each one's steps, and the form in which it is stored."""

from collections.abc import Callable
from types import ModuleType
from typing import NamedTuple

import numpy as np

from latent.arrays import Array
from latent.gmm import diagonal, full, spherical, tied
from latent.gmm.mixture import as_matrices


class Kind(NamedTuple):
    """A kind of covariance. `from_variances` gives its nearest form of variances (K, D)."""

    family: ModuleType
    axes: str
    from_variances: Callable[[Array], Array]

    @property
    def is_matrices(self) -> bool:
        """Whether features may be correlated."""
        return self.axes.endswith("DD")

    def shape(self, n_components: int, n_features: int) -> tuple[int, ...]:
        """Return the shape of the covariances."""
        return tuple(n_components if axis == "K" else n_features for axis in self.axes)

    def n_parameters(self, n_components: int, n_features: int) -> int:
        """Return the number of free parameters in the weights, means and covariances."""
        n_entries = int(np.prod(self.shape(n_components, n_features)))
        n_free = n_entries * (n_features + 1) // (2 * n_features) if self.is_matrices else n_entries
        return n_components - 1 + n_components * n_features + n_free

    def invert(self, covariances: Array) -> tuple[Array, Array]:
        """Return the precisions and their upper Cholesky factors, in the covariances' shape."""
        if not self.is_matrices:
            return 1 / covariances, covariances**-0.5
        matrices = covariances.reshape(-1, *covariances.shape[-2:])
        roots = full.whitening(matrices).mT.reshape(covariances.shape)
        return roots @ roots.mT, roots


KINDS = {
    "full": Kind(full, "KDD", as_matrices),
    "tied": Kind(tied, "DD", lambda variances: np.diag(variances.mean(axis=0))),
    "diag": Kind(diagonal, "KD", np.asarray),
    "spherical": Kind(spherical, "K", lambda variances: variances.mean(axis=1)),
}
