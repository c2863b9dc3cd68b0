"""Attributes as devices really write them: a malformed one is read if it can be, and else passed over."""

import warnings
from typing import Any

import numpy as np
from pydicom import Dataset, config
from pydicom.datadict import dictionary_VM, dictionary_VR, keyword_for_tag
from pydicom.dataelem import DataElement
from pydicom.valuerep import DA, TM, DSfloat, validate_value

from monai_dental.anatomy.notices import Notice
from monai_dental.anatomy.patients import Patient, Sex

_CHECKED = ("AS", "CS", "DA", "DS", "IS", "TM")
_CHOICES = {"PatientSex": ("F", "M", "O")}


def mend_attributes(dataset: Dataset) -> dict[str, str]:
    """Make a data set's numbers, dates and codes valid, in place. Returns the text of each that had to be emptied."""
    emptied = {}
    for tag in list(dataset.keys()):
        if not (keyword := keyword_for_tag(tag)) or (vr := dictionary_VR(tag)) not in _CHECKED:
            continue
        with warnings.catch_warnings(action="ignore"):
            text = _text(dataset.get_item(tag).value)
        try:
            values = [_value(keyword, vr, each.strip()) for each in _split(text, vr)]
            if len(values) > 1 and dictionary_VM(tag) == "1":
                raise ValueError
            dataset[tag] = DataElement(tag, vr, values or None)
        except (ValueError, OverflowError):
            emptied[keyword], dataset[tag] = text[:40], DataElement(tag, vr, None)
    return emptied


def patient_of(dataset: Dataset) -> tuple[Patient | None, Sex | None]:
    """From a data set whose attributes are mended. A name keeps each of its scripts."""
    groups = str(dataset.get("PatientName") or "").split("=")
    name = " / ".join(filter(None, (" ".join(group.replace("^", " ").split()) for group in groups)))
    taken = next(filter(None, map(dataset.get, ("AcquisitionDate", "StudyDate", "ContentDate"))), None)
    born, date = (DA(each).isoformat() if each else None for each in (dataset.get("PatientBirthDate"), taken))
    patient = Patient(name or None, str(dataset.get("PatientID") or "") or None, born, date)
    return patient if patient != Patient() else None, {"F": Sex.FEMALE, "M": Sex.MALE}.get(
        dataset.get("PatientSex", "")
    )


def passed_over(keyword: str, text: str) -> str:
    sentence = f"The DICOM attribute {keyword} is malformed ({text!r}), and is passed over."
    return Notice("malformed-dicom", sentence, attribute=keyword)


def _text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode("ascii", "replace").strip(" \0")
    return "" if value is None else "\\".join(map(str, np.atleast_1d(np.array(value, object))))


def _split(text: str, vr: str) -> list[str]:
    if vr == "DS":  # Beside decimal points a comma separates values, and else it is the decimal mark.
        text = text.replace(",", "\\" if "." in text else ".")
    return text.split("\\") if text.strip("\\ ") else []


def _value(keyword: str, vr: str, text: str) -> Any:
    if vr == "DS":
        return DSfloat(float(text), auto_format=True, validation_mode=config.RAISE)
    if vr == "IS":
        text = str(int(float(text)))
    text = text.upper().translate(str.maketrans("", "", {"DA": "-./", "TM": ":"}.get(vr, "")))
    validate_value(vr, text, config.RAISE)
    if vr in ("DA", "TM"):
        (DA if vr == "DA" else TM)(text)  # The pattern alone lets 31 February through.
    if text not in _CHOICES.get(keyword, (text,)):
        raise ValueError
    return text
