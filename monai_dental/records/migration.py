"""Reading workspace format 1, in which a label named only its file, and held its patient as text.

Nothing of it is moved or rewritten, so no kill can harm it. A server only adds which pixels each file holds.
"""

from collections.abc import Iterable, Iterator

from monai_dental.anatomy.facts import OF_A_PATIENT
from monai_dental.records.labels import FINAL, Label
from monai_dental.records.statements import Statement


def statements_in(labels: Iterable[Label]) -> Iterator[Statement]:
    """What a person stated along with each image's last label. The view and the dentition show in the label itself."""
    saved = (each for each in labels if each.tag == FINAL and each.record["label"] and "task" not in each.record)
    for label in {(each.folder.parent, each.image.keys): each for each in saved}.values():
        fields = label.details.known("date", "spacing", "ruler", "analysis", "mirrored")
        if claim := label.details.known(*OF_A_PATIENT):
            fields["claim"] = claim
        if fields:
            yield Statement(label.time, images={label.image.keys[0]: fields})
