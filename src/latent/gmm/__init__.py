"""Mixtures of Gaussians, fitted by expectation-maximisation (EM).

`full`, `tied`, `diagonal` and `spherical` hold the equations of each kind of covariance under
the same names, `em` runs them over blocks of points, and `starts` chooses where EM begins.
"""

from latent.gmm.estimator import GaussianMixture
from latent.gmm.mixture import Mixture

__all__ = ["GaussianMixture", "Mixture"]
