"""A Poisson factorisation, read as a multinomial topic model."""

from typing import NamedTuple

from latent.arrays import Array
from latent.proportions import normalise_rows


class TopicModel(NamedTuple):
    """Document i has about `lengths[i]` words, drawn with probabilities `shares[i] @ topics`.

    The rows of `shares` (N, K) and of `topics` (K, V) each sum to 1.
    """

    shares: Array
    topics: Array
    lengths: Array


def to_topic_model(loadings: Array, factors: Array) -> TopicModel:
    """Rescale `loadings` (N, K) and `factors` (V, K) into probabilities, keeping every rate.

    `lengths[:, None] * (shares @ topics)` equals `loadings @ factors.T`. A document without
    loadings has equal shares, and a topic without factors has equal word probabilities.
    """
    tokens = loadings * factors.sum(axis=0)
    return TopicModel(normalise_rows(tokens), normalise_rows(factors.T), tokens.sum(axis=1))
