"""For each question: what a student is told -> a function that makes that mistake."""

import re
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import digamma
from sklearn.feature_extraction.text import CountVectorizer

from autograder.questions import Function
from latent.arrays import Array, Counts
from latent.lda_pca.metrics import coherence, npmi
from latent.lda_pca.online import online_update
from latent.lda_pca.pca import principal_components
from latent.proportions import normalise_rows
from latent.text import top_words
from latent.text.preparation import count_stems, prepare


def _stem_first(titles: list[str], stop_words: set[str], stem: Any) -> list[str]:
    rows = (line.split() for line in prepare(titles, (), stem))
    return [" ".join(word for word in row if word not in stop_words) for row in rows]


def _edited(pattern: str, replacement: str, titles: list[str], *rest: Any) -> list[str]:
    return prepare([re.sub(pattern, replacement, title) for title in titles], *rest)


PREPARE: dict[str, Function] = {
    "You stem before removing stop words, so some of them no longer match the list.": _stem_first,
    "You split only at spaces, and so lose every word that touches punctuation.": partial(
        _edited, r"\S*(?:[^\w\s]|_)\S*", ""
    ),
    "You delete punctuation instead of splitting at it, which glues words together.": partial(
        _edited, r"[^\w\s]|_", ""
    ),
    "You let NUM go through the stemmer.": lambda *inputs: [
        line.replace("NUM", "num") for line in prepare(*inputs)
    ],
    "You drop titles that end up empty, so rows no longer match titles.": lambda *inputs: [
        line for line in prepare(*inputs) if line
    ],
}


def _most_tokens(prepared: list[str], n_words: int) -> tuple[Counts, Array]:
    vectoriser = CountVectorizer(analyzer=str.split, max_features=n_words)
    return vectoriser.fit_transform(prepared), vectoriser.get_feature_names_out()


def _presence(prepared: list[str], n_words: int) -> tuple[Counts, Array]:
    counts, stems = count_stems(prepared, n_words)
    return counts.sign(), stems


COUNT: dict[str, Function] = {
    "Your vectoriser lowers the case again, which turns NUM into a word.": lambda lines, n: (
        count_stems([line.lower() for line in lines], n)
    ),
    "You rank stems by their tokens, but min_df counts the titles that hold them.": _most_tokens,
    "You record only whether a stem occurs, not how often.": _presence,
}

TOP_WORDS: dict[str, Function] = {
    "You rank by signed value, but a component's sign is arbitrary: use the size.": top_words,
    "Your lists are in ascending order: put the largest first.": lambda components, *rest: [
        words[::-1] for words in top_words(abs(components), *rest)
    ],
    "You list the smallest entries, not the largest.": lambda components, *rest: top_words(
        -abs(components), *rest
    ),
}


def _uncentred(counts: Counts, n_components: int, standardise: bool) -> tuple[Array, Array]:
    if standardise:
        raise NotImplementedError  # Answers differ in their deviations, so none is compared.
    values, vectors = np.linalg.eigh((counts.T @ counts).toarray() / (counts.shape[0] - 1))
    return vectors.T[::-1][:n_components], values[::-1][:n_components]


def _over_n(counts: Counts, n_components: int, standardise: bool) -> tuple[Array, Array]:
    components, variances = principal_components(counts, n_components, standardise)
    return components, variances * (1 if standardise else 1 - 1 / counts.shape[0])


def _mixed_divisors(counts: Counts, n_components: int, standardise: bool) -> tuple[Array, Array]:
    if standardise:
        raise NotImplementedError  # As in _uncentred.
    mean, products = counts.mean(axis=0), (counts.T @ counts).toarray()
    values, vectors = np.linalg.eigh(products / (counts.shape[0] - 1) - np.outer(mean, mean))
    return vectors.T[::-1][:n_components], values[::-1][:n_components]


def _ascending(*inputs: Any) -> tuple[Array, Array]:
    components, variances = principal_components(*inputs)
    return components[::-1], variances[::-1]


PCA: dict[str, Function] = {
    "You do not centre the counts, so your first component only points at their mean.": _uncentred,
    "You divide by N, but the question's covariance divides by N - 1.": _over_n,
    "The product of the means that you subtract lacks its factor N / (N - 1).": _mixed_divisors,
    "Your components are in ascending order of variance.": _ascending,
    "You ignore `standardise`.": lambda *inputs: principal_components(inputs[0], inputs[1], False),
}


def _update_with(fault: str) -> Function:
    def update(
        counts: Counts, documents: Array, topics: Array,
        alpha: float, beta: float, n_documents: int, step: float,
    ) -> tuple[Array, Array]:  # fmt: skip
        loadings, factors = np.exp(digamma(documents)), np.exp(digamma(topics))
        if fault == "means":
            loadings, factors = documents, normalise_rows(topics)
        rows, words = counts.nonzero()
        rates = np.einsum("ek,ke->e", loadings[rows], factors[:, words])
        if not rates.all():
            raise ZeroDivisionError  # Answers differ in how they fail here, so none is compared.
        ratios = sparse.csr_array((counts[rows, words] / rates, (rows, words)), counts.shape)
        target = beta + n_documents / counts.shape[0] * factors * (loadings.T @ ratios)
        return alpha + loadings * (ratios @ factors.T), (1 - step) * topics + step * target

    return update


def _scaled_prior(counts: Counts, *inputs: Any) -> tuple[Array, Array]:
    documents, topics, alpha, beta, n_documents, step = inputs
    scaled = beta * n_documents / counts.shape[0]
    return online_update(counts, documents, topics, alpha, scaled, n_documents, step)


def _whole_step(*inputs: Any) -> tuple[Array, Array]:
    counts, documents, topics, alpha, beta, n_documents, _ = inputs
    return online_update(counts, documents, topics, alpha, beta, n_documents, 1.0)


UPDATE: dict[str, Function] = {
    "You share out by the Dirichlets' means, not by exp of their expected logs.": _update_with(
        "means"
    ),
    "Your E log mu lacks the digamma of each topic's total.": _update_with("no total"),
    "You leave out the priors.": lambda counts, documents, topics, _, __, *rest: online_update(
        counts, documents, topics, 0, 0, *rest
    ),
    "You count each word once in a document, however often it occurs.": lambda counts, *rest: (
        online_update(counts.sign(), *rest)
    ),
    "You do not scale the batch's totals up to the whole corpus.": lambda counts, *rest: (
        online_update(counts, *(*rest[:4], counts.shape[0], rest[5]))
    ),
    "You scale beta up with the batch, but the corpus has only one prior.": _scaled_prior,
    "You replace the topics instead of moving a step towards the target.": _whole_step,
}


def _coherence_with(fault: str) -> Function:
    def mistaken(counts: Counts, columns: Array) -> Array:
        scores = []
        for topic in columns:
            present = counts[:, topic] if fault in ("tokens", "means") else counts[:, topic].sign()
            both = (present.T @ present).toarray() / counts.shape[0]
            alone = present.mean(axis=0) if fault == "means" else both.diagonal()
            table = npmi(both, alone[:, None], alone)
            if fault == "never":
                table[both == 0] = 0
            scores.append(
                table.mean() if fault == "self" else table[np.tri(len(topic), k=-1) > 0].mean()
            )
        return np.array(scores)

    return mistaken


COHERENCE: dict[str, Function] = {
    "You multiply counts, but a title either holds a word or does not.": _coherence_with("tokens"),
    "You average counts, but a title either holds a word or does not.": _coherence_with("means"),
    "You pair each word with itself as well.": _coherence_with("self"),
    "You score words that never meet as 0, but their limit is -1.": _coherence_with("never"),
    "You add the pairs' scores instead of averaging them.": lambda counts, columns: (
        coherence(counts, columns) * sum(range(columns.shape[1]))
    ),
}
