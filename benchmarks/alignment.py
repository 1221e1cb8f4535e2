"""Topic alignment against SciPy's distances with POT's Sinkhorn."""

from functools import partial
from itertools import combinations

import numpy as np

from benchmarks.comparison import Comparison, Side

PEER = "SciPy + POT"


def models(sizes, n_words, n_documents=1000):
    """Return gammas and betas whose topics blend those of one pool, as fits of one corpus do."""
    rng = np.random.default_rng(0)
    pool = rng.dirichlet(np.full(n_words, 0.1), max(sizes))
    gammas = [rng.dirichlet(np.full(size, 0.3), n_documents) for size in sizes]
    betas = [rng.dirichlet(np.full(len(pool), 0.05), size) @ pool for size in sizes]
    return gammas, betas


def peer_plan(gammas, betas, reg=0.1, **options):
    import ot
    from scipy.spatial.distance import cdist

    rows, columns = (gamma.sum(axis=0, dtype=float) for gamma in gammas)
    cost = cdist(*betas, "jensenshannon") ** 2 / np.log(2)
    # Without equal totals POT never meets its tolerance.
    total = rows.sum()
    return total * ot.sinkhorn(rows / total, columns / columns.sum(), cost, reg, **options)


def sum_error(gammas, plan):
    error = sum(
        np.abs(plan.sum(axis=1 - side) - gammas[side].sum(axis=0, dtype=float)).sum()
        for side in (0, 1)
    )
    return f"sums off by {error / len(gammas[0]):.0e}"


def pair(sizes, n_words, n_documents=1000, reg=0.1, **options):
    from latent import transport_weights

    gammas, betas = models(sizes, n_words, n_documents)
    quality = partial(sum_error, gammas)
    return (
        Side("transport_weights", lambda: transport_weights(gammas, betas, reg), quality),
        Side(PEER, lambda: peer_plan(gammas, betas, reg, **options), quality),
    )


def sequence(n_words):
    from latent import align_topics

    gammas, betas = models(range(2, 21), n_words)
    pairs = list(zip(combinations(gammas, 2), combinations(betas, 2), strict=True))
    return (
        Side("align_topics", lambda: align_topics(zip(gammas, betas, strict=True), "transport")),
        Side(f"{PEER}, the plans alone", lambda: [peer_plan(*both) for both in pairs]),
    )


def comparisons() -> list[Comparison]:
    tiny_reg = {"reg": 1e-4, "method": "sinkhorn_log", "numItermax": 20_000, "warn": False}
    against_peer = {
        "Transport, 50 x 60 topics, 20,000 words": partial(pair, (50, 60), 20_000),
        "Transport, 3 x 5 topics, 100 words": partial(pair, (3, 5), 100, 20),
        "Transport, 100 x 100 topics, 1,000 words": partial(pair, (100, 100), 1000),
        "Transport, 20 x 50 topics, 100,000 documents": partial(pair, (20, 50), 1000, 100_000),
        "Transport, 10 x 20 topics, reg = 0.01": partial(pair, (10, 20), 1000, reg=0.01),
        "Transport, 10 x 20 topics, reg = 0.0001": partial(pair, (10, 20), 1000, **tiny_reg),
        "Align K = 2..20 by transport, 1,000 words": partial(sequence, 1000),
    }
    return [Comparison(work, sides, target=2) for work, sides in against_peer.items()]
