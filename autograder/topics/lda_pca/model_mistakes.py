"""Known mistakes in the models: what a student is told -> a function that makes that mistake."""

from itertools import combinations, pairwise, product

import numpy as np
from scipy.special import digamma, softmax

from autograder.questions import Function
from latent.arrays import Array, Counts
from latent.lda_pca.metrics import npmi
from latent.lda_pca.online import online_update
from latent.lda_pca.pca import principal_components
from latent.lda_pca.variational import expected_log
from latent.proportions import normalise_rows

from . import references


def _fit_with(directions: Function) -> Function:
    return lambda counts, n: (references.fit_models(counts, n)[0], directions(counts, n))


FIT: dict[str, Function] = {
    "Your components are of the uncentred counts, as `TruncatedSVD` gives. Use `PCA`.": _fit_with(
        lambda counts, n: np.linalg.svd(counts.toarray(), full_matrices=False).Vh[:n]
    ),
    "You standardise the words before PCA. Fit it to the counts as they are.": _fit_with(
        lambda counts, n: principal_components(counts, n, True)[0]
    ),
    "You return the components' absolute values. Keep their signs.": _fit_with(
        lambda counts, n: abs(principal_components(counts, n, False)[0])
    ),
}


def _pca_with(
    covariance: Function = lambda products, outer, n: (products - n * outer) / (n - 1),
    scale: Function = lambda covariance, n: np.sqrt(covariance.diagonal()),
    choose: Function = lambda order, k: order[::-1][:k],
    report: Function = lambda values, trace: values,
) -> Function:
    """PCA with any piece replaced. `outer` is the product of the means, and `products` X'X."""

    def pca(counts: Counts, n_components: int, standardise: bool) -> tuple[Array, Array]:
        n, mean = counts.shape[0], counts.mean(axis=0)
        matrix = covariance((counts.T @ counts).toarray(), np.outer(mean, mean), n)
        if standardise:
            matrix = matrix / np.outer(scale(matrix, n), scale(matrix, n))
        values, vectors = np.linalg.eigh(matrix)
        chosen = choose(np.arange(len(values)), n_components)
        return vectors.T[chosen], report(values[chosen], values.sum())

    return pca


def _unstandardised(pca: Function) -> Function:
    """Answers with a wrong covariance differ in their deviations, so those are not compared."""

    def plain(counts: Counts, n_components: int, standardise: bool) -> tuple[Array, Array]:
        if standardise:
            raise NotImplementedError
        return pca(counts, n_components, False)

    return plain


_COVARIANCES: dict[str, Function] = {
    "You do not centre the counts, so your first component only points at their mean.": (
        lambda products, outer, n: products / (n - 1)
    ),
    "You divide by N, but the question's covariance divides by N - 1.": (
        lambda products, outer, n: products / n - outer
    ),
    "The product of the means that you subtract lacks its factor N / (N - 1).": (
        lambda products, outer, n: products / (n - 1) - outer
    ),
    "You subtract the product of the means only once. Each of the N titles has one.": (
        lambda products, outer, n: (products - outer) / (n - 1)
    ),
    "You subtract the means' inner product, one number. Use their outer product.": (
        lambda products, outer, n: (products - n * outer.trace()) / (n - 1)
    ),
    "You subtract the means' squares, entry by entry. Use their outer product.": (
        lambda products, outer, n: (products - n * outer.diagonal()) / (n - 1)
    ),
    "You do not divide the covariance by N - 1.": lambda products, outer, n: products - n * outer,
}
PCA: dict[str, Function] = {
    **{said: _unstandardised(_pca_with(wrong)) for said, wrong in _COVARIANCES.items()},
    "Your components are in ascending order of variance.": _pca_with(
        choose=lambda order, k: order[-k:]
    ),
    "You take the smallest eigenvalues: `eigh` lists them first.": _pca_with(
        choose=lambda order, k: order[:k]
    ),
    "You return every component. Keep the first `n_components`.": _pca_with(
        choose=lambda order, _: order[::-1]
    ),
    "You return each variance as a share of the total. Return the eigenvalues.": _pca_with(
        report=np.divide
    ),
    "You ignore `standardise`.": _pca_with(scale=lambda matrix, _: np.ones(len(matrix))),
    "You standardise even when `standardise` is false.": lambda counts, n, _: principal_components(
        counts, n, True
    ),
    "You divide each word by its variance. Divide by its standard deviation.": _pca_with(
        scale=lambda matrix, _: matrix.diagonal()
    ),
    "Your standard deviations divide by N, but the covariance's divide by N - 1.": _pca_with(
        scale=lambda matrix, n: np.sqrt(matrix.diagonal() * (n - 1) / n)
    ),
}


def _update_with(
    log_theta: Function = expected_log,
    log_mu: Function = expected_log,
    share: Function = lambda logs: softmax(logs, axis=1),
) -> Function:
    """The update, with another way to the responsibilities."""

    def update(
        counts: Counts, documents: Array, topics: Array,
        alpha: float, beta: float, n_documents: int, step: float,
    ) -> tuple[Array, Array]:  # fmt: skip
        logs = log_theta(documents)[:, :, None] + log_mu(topics)
        parts = counts.toarray()[:, None] * share(logs)
        target = beta + n_documents / counts.shape[0] * parts.sum(axis=0)
        return alpha + parts.sum(axis=2), (1 - step) * topics + step * target

    return update


def _settings(change: Function) -> Function:
    """The update, given `change(alpha, beta, N, rho, B)` as its alpha, beta, N and rho."""
    return lambda counts, documents, topics, *settings: online_update(
        counts, documents, topics, *change(*settings, counts.shape[0])
    )


def _documents(change: Function) -> Function:
    """The update, which returns `change(totals, old, alpha, N / B, rho)` as its documents."""

    def update(counts: Counts, documents: Array, topics: Array, *settings: float) -> tuple:
        alpha, _, n_documents, step = settings
        new, topics = online_update(counts, documents, topics, *settings)
        return change(new - alpha, documents, alpha, n_documents / len(new), step), topics

    return update


def _from_the_new_documents(counts: Counts, documents: Array, *rest: Array) -> tuple:
    documents = online_update(counts, documents, *rest)[0]  # type: ignore[arg-type]
    return documents, online_update(counts, documents, *rest)[1]  # type: ignore[arg-type]


def _log_means(parameters: Array) -> Array:
    return np.log(normalise_rows(parameters))


UPDATE: dict[str, Function] = {
    "You share out by the Dirichlets' means, not by exp of their expected logs.": _update_with(
        _log_means, _log_means
    ),
    # A total over the topics is the same for each of them, and cancels as if it were missing.
    "Your E log mu lacks the digamma of each topic's total, which is a sum over the words.": (
        _update_with(log_mu=digamma)
    ),
    "Your E log mu sums the digammas. Take the digamma of each topic's total.": _update_with(
        log_mu=lambda omega: digamma(omega) - digamma(omega).sum(axis=1, keepdims=True)
    ),
    "Your E log theta sums gamma over the titles. Each title's total is over the topics.": (
        _update_with(log_theta=lambda gamma: expected_log(gamma.T).T)
    ),
    "You do not normalise the responsibilities over the topics.": _update_with(share=np.exp),
    "You leave out the priors.": _settings(lambda a, b, n, rho, _: (0, 0, n, rho)),
    "You leave alpha out of the new gamma.": _settings(lambda a, b, n, rho, _: (0, b, n, rho)),
    "You leave beta out of the topics' target.": _settings(lambda a, b, n, rho, _: (a, 0, n, rho)),
    "You exchange alpha and beta.": _settings(lambda a, b, n, rho, _: (b, a, n, rho)),
    "You count each word once in a document, however often it occurs.": lambda counts, *rest: (
        online_update(counts.sign(), *rest)
    ),
    "You do not scale the batch's totals up to the whole corpus.": _settings(
        lambda a, b, n, rho, size: (a, b, size, rho)
    ),
    "You scale the batch's totals by B / N. The factor is N / B.": _settings(
        lambda a, b, n, rho, size: (a, b, size**2 / n, rho)
    ),
    "You scale the batch's totals by N. The factor is N / B.": _settings(
        lambda a, b, n, rho, size: (a, b, n * size, rho)
    ),
    "You round N / B down. It need not be a whole number.": _settings(
        lambda a, b, n, rho, size: (a, b, n - n % size, rho)
    ),
    "You scale beta up with the batch, but the corpus has only one prior.": _settings(
        lambda a, b, n, rho, size: (a, b * n / size, n, rho)
    ),
    "You replace the topics instead of moving a step towards the target.": _settings(
        lambda a, b, n, rho, _: (a, b, n, 1.0)
    ),
    "You exchange rho and 1 - rho. The target gets the weight rho.": _settings(
        lambda a, b, n, rho, _: (a, b, n, 1 - rho)
    ),
    "You add the totals to the old gamma. Add them to alpha.": _documents(
        lambda totals, old, *_: old + totals
    ),
    "You scale gamma's totals by N / B too. A title's own counts are all in the batch.": (
        _documents(lambda totals, _, alpha, scale, rho: alpha + scale * totals)
    ),
    "You move gamma only a step too. Only the topics do that.": _documents(
        lambda totals, old, alpha, _, rho: (1 - rho) * old + rho * (alpha + totals)
    ),
    "You update the topics from the new gamma. Both updates use the given one.": (
        _from_the_new_documents
    ),
}


def _coherence_with(
    both: Function = lambda a, b: np.mean((a > 0) & (b > 0)),
    alone: Function = lambda a: np.mean(a > 0),
    score: Function = npmi,
    pairs: Function = lambda words: combinations(words, 2),
    average: Function = np.mean,
) -> Function:
    """Coherence with any piece replaced. `both` and `alone` get words' columns of counts."""

    def coherence(counts: Counts, columns: Array) -> Array:
        scores = [
            [score(both(a, b), alone(a), alone(b)) for a, b in pairs(words)]
            for words in counts.toarray().T[columns]
        ]
        return np.array([average(np.array(topic)) for topic in scores])

    return coherence


def _mean_product(a: Array, b: Array) -> float:
    return float(np.mean(a * b))


def _meet_at_all(a: Array, b: Array) -> float:
    return np.float64((a > 0) @ (b > 0)) / len(a)


_BOOLEAN = "With Boolean arrays, `@` says only whether two words ever meet. Make them numbers."
COHERENCE: dict[str, Function] = {
    "You multiply counts, but a title either holds a word or does not.": _coherence_with(
        _mean_product, lambda a: _mean_product(a, a)
    ),
    "You average counts, but a title either holds a word or does not.": _coherence_with(
        _mean_product, np.mean
    ),
    "Your p_a averages counts, but a title either holds a word or does not.": _coherence_with(
        alone=np.mean
    ),
    f"Your p_ab counts one title. {_BOOLEAN}": _coherence_with(_meet_at_all),
    f"Your p_ab and p_a count one title. {_BOOLEAN}": _coherence_with(
        _meet_at_all, lambda a: _meet_at_all(a, a)
    ),
    "Your p_ab counts the titles that hold either word. Count those that hold both.": (
        _coherence_with(lambda a, b: np.mean(a + b > 0))
    ),
    "You use numbers of titles. Divide them by N to get the probabilities.": _coherence_with(
        lambda a, b: np.sum(a * b > 0), np.count_nonzero
    ),
    "You return the PMI. Divide it by -log p_ab.": _coherence_with(
        score=lambda both, first, second: np.log(both / first / second)
    ),
    "You divide by p_a but multiply by p_b. Are brackets missing?": _coherence_with(
        score=lambda both, first, second: npmi(both, first, 1 / second)
    ),
    "You pair each word with itself as well.": _coherence_with(
        pairs=lambda words: product(words, words)
    ),
    "Your pairs include each word with itself. Start the second word after the first.": (
        _coherence_with(
            pairs=lambda words: [*combinations(words, 2), *zip(words, words, strict=True)]
        )
    ),
    "You pair each word only with the next. Take all the pairs.": _coherence_with(pairs=pairwise),
    "You add the pairs' scores instead of averaging them.": _coherence_with(average=np.sum),
}
NEVER = {
    "You score words that never meet as 0, but their limit is -1.": _coherence_with(
        score=lambda both, *alone: npmi(both, *alone) if both else 0.0
    ),
    "You leave out the pairs that never meet. Each scores -1.": _coherence_with(
        average=lambda scores: scores[scores > -1].mean()
    ),
}
