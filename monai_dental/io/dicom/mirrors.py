"""Whether a DICOM photo was taken in a mirror, by the SNOMED CT codes among its view modifiers."""

from contextlib import suppress

from pydicom import Dataset

from monai_dental.anatomy.notices import Notice

_UNCORRECTED = "789135000"
_CORRECTED = {"787610003", "789310004", "789311000", "789312007"}
#: Uncorrected, but flipped by the camera. One flip undoes a mirror, and two do not.
_FLIPPED = {"789134001": False, "789133007": False, "789132002": True}


def is_mirrored(header: Dataset | None) -> bool | None:
    """Whether right and left are swapped; None if the file does not say."""
    codes = _codes(header)
    if codes & _CORRECTED:
        return False
    return next((_FLIPPED[code] for code in _FLIPPED if code in codes), _UNCORRECTED in codes or None)


def mirror_warnings(header: Dataset) -> list[Notice]:
    codes = _codes(header)
    unclear = not codes & _CORRECTED and codes & _FLIPPED.keys()
    text = "The DICOM file calls this an uncorrected mirror view that was flipped. Check right and left."
    return [Notice("unclear-mirror", text)] if unclear else []


def _codes(header: Dataset | None) -> set[str]:
    """Programs put the modifiers inside the view's code, beside it, or in the acquisition context."""
    codes: set[str] = set()
    for keyword in ("ViewCodeSequence", "ViewModifierCodeSequence", "AcquisitionContextSequence"):
        with suppress(Exception):  # pydicom raises every kind of exception on a malformed sequence.
            items = header.get(keyword, ()) if header else ()
            codes |= {
                str(each.value).strip() for item in items for each in item.iterall() if each.keyword == "CodeValue"
            }
    return codes
