"""Tell whose files are whose in a bulk download from an LMS."""

from autograder.intake.attempts import Download
from autograder.intake.entries import Entry, is_work
from autograder.lms import blackboard, brightspace, canvas, moodle
from autograder.lms.labels import find_label


def sort_lms_download(entries: list[Entry]) -> Download | None:
    """Each student's latest attempt, or None if the files do not come from an LMS."""
    for system in (brightspace, moodle, blackboard, canvas):
        labelled, others = [], []
        for entry in entries:
            if found := find_label(entry, system.read_label):
                labelled.append(found)
            else:
                others.append(entry)
        # One student's choice of file name must not decide how the whole class is read.
        labels = {item.label[0] for item in labelled}
        rivals = sum(is_work(entry.path.name) for entry in others)
        if len(labels) > rivals and (attempts := system.read_attempts(labelled)):
            return Download(attempts, others)
    return None
