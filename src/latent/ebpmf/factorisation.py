"""What a fitted Poisson factorisation offers, however it was fitted."""

from typing import Any, TypeAlias

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted

from latent.arrays import Array, Counts
from latent.ebpmf.poisson_steps import log_likelihood
from latent.ebpmf.topic_model import TopicModel, to_topic_model
from latent.estimators import CountEstimator

#: The loadings (N, K) and factors (V, K) that a fit begins with, if the caller has them.
Start: TypeAlias = tuple[Array, Array] | None


class Factorisation(ClassNamePrefixFeaturesOutMixin, TransformerMixin, CountEstimator):
    """An estimator whose `loadings_ @ components_` holds the expected counts (N, V)."""

    loadings_: Array
    components_: Array

    def transform(self, X: Any) -> Array:
        """Return the loadings (N, K) of documents `X`, with the topics held fixed."""
        return self._loadings(self._counts(X))

    def score(self, X: Any, y: Any = None) -> float:
        """Return the mean log-likelihood of the documents `X`, at the loadings of `transform`.

        The loadings are fitted to the counts that they then score, which favours a large K.
        To choose K, hold out a part of each document's counts instead.
        """
        counts, seen = self._counts(X), self.components_.any(axis=0)
        total = log_likelihood(counts[:, seen], self._loadings(counts), self.components_.T[seen])
        return total / counts.shape[0]

    def topic_model(self, X: Any = None) -> TopicModel:
        """Return topic shares and word probabilities, for `X` or for the training documents."""
        check_is_fitted(self)
        loadings = self.loadings_ if X is None else np.asarray(self.transform(X))
        return to_topic_model(loadings, self.components_.T)

    def inverse_transform(self, X: Any) -> Array:
        """Return the expected counts (N, V), all of them, of documents with loadings `X` (N, K)."""
        check_is_fitted(self)
        loadings = check_array(X, accept_sparse=True)
        if loadings.shape[1] != self.n_components_:
            raise ValueError(
                f"X has {loadings.shape[1]} columns, but the model has {self.n_components_} "
                "topics. Pass the loadings that transform returned."
            )
        return loadings @ self.components_

    def _loadings(self, counts: Counts) -> Array:
        raise NotImplementedError

    @property
    def n_components_(self) -> int:
        """The number of topics that were fitted."""
        return len(self.components_)

    _n_features_out = n_components_
