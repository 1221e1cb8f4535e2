"""What a fitted Poisson factorisation offers, however it was fitted."""

from typing import Any, TypeAlias

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted

from latent.arrays import Array
from latent.ebpmf.topic_model import TopicModel, to_topic_model
from latent.estimators import CountEstimator

#: The loadings (N, K) and factors (V, K) that a fit begins with, if the caller has them.
Start: TypeAlias = tuple[Array, Array] | None


class Factorisation(ClassNamePrefixFeaturesOutMixin, TransformerMixin, CountEstimator):
    """An estimator whose `loadings_ @ components_` holds the expected counts (N, V).

    Its `transform` returns the loadings of other documents.
    """

    loadings_: Array
    components_: Array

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

    @property
    def n_components_(self) -> int:
        """The number of topics that were fitted."""
        return len(self.components_)

    _n_features_out = n_components_
