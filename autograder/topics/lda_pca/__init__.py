"""LDA against PCA on titles: preparation, both fits, and three pieces from scratch."""

from autograder.questions import Assignment

from . import inputs, probes
from .model_questions import COHERENCE, FIT_MODELS, LDA_UPDATE, PRINCIPAL_COMPONENTS
from .text_questions import COUNT_STEMS, LIST_TOP_WORDS, PREPARE

ASSIGNMENT = Assignment(
    [PREPARE, COUNT_STEMS, FIT_MODELS, LIST_TOP_WORDS, PRINCIPAL_COMPONENTS, LDA_UPDATE, COHERENCE],
    probes=probes,
    write_data=inputs.write_data,
)
