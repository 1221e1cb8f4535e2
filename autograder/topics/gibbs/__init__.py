"""The assignment `gibbs`: clustering 20 Newsgroups with a Gibbs sampler."""

from autograder.questions import Assignment
from latent.datasets.newsgroups import ARCHIVE

from . import chain, counting, probes, reporting, sampling, tags

ASSIGNMENT = Assignment(
    questions=[
        *counting.QUESTIONS,
        *sampling.QUESTIONS,
        *chain.QUESTIONS,
        *tags.QUESTIONS,
        *reporting.QUESTIONS,
    ],
    probes=probes,
    downloads=[ARCHIVE],
)
