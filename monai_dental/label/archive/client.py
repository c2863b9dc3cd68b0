"""A DICOMweb archive, through dicomweb-client. Whatever goes wrong on the way becomes one clear error."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import pydicom
import requests
from dicomweb_client import DICOMwebClient
from requests.adapters import HTTPAdapter
from retrying import RetryError

from monai_dental.errors import InputError
from monai_dental.label.errors import NotFoundError, UnavailableError
from monai_dental.label.loopback import is_loopback

#: Seconds to connect, and to wait for the next bytes.
TIMEOUT = (5, 60)
_HINTS: dict[int | None, str] = {
    **dict.fromkeys((401, 403), "; check MONAI_DENTAL_ARCHIVE_USER and _PASSWORD, or _TOKEN"),
    404: "; check that this is its DICOMweb address",
}
#: Azure refuses a search for more.
_PAGE = 200
#: The statuses with which an archive turns down what it was sent, and would again.
_REFUSALS = (400, 409, 413, 415, 422)
#: The failure reasons for an instance that it has already: the standard's, and Azure's.
_DUPLICATE = (0x0111, 45070)
#: What a search asks for.
FIELDS = (
    *("StudyInstanceUID", "SeriesInstanceUID", "PatientName", "PatientID"),
    *("StudyDate", "Modality", "SeriesDescription"),
)


def is_url(studies: str) -> bool:
    return studies.lower().startswith(("http://", "https://"))


class _Direct(HTTPAdapter):
    """Goes past the system's proxy, which would get the credentials and cannot reach this computer's loopback."""

    def send(self, request: requests.PreparedRequest, *args: Any, **options: Any) -> requests.Response:
        options["proxies"] = {}
        return super().send(request, *args, **options)


class Archive:
    """Credentials come from ``MONAI_DENTAL_ARCHIVE_USER`` and ``_PASSWORD``, or from ``_TOKEN``."""

    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            if not (is_url(url) and parts.hostname) or parts.port == 0:
                raise ValueError
        except ValueError:
            raise InputError("give the archive's DICOMweb address, like http://127.0.0.1:8042/dicom-web") from None
        if "@" in parts.netloc:
            raise InputError("give credentials in MONAI_DENTAL_ARCHIVE_USER and _PASSWORD, not in the address")
        self.url, self.session = url.rstrip("/"), requests.Session()
        if is_loopback(parts.hostname):
            self.session.mount(f"{parts.scheme}://{parts.netloc}/", _Direct())
        user, password, token = (os.environ.get(f"MONAI_DENTAL_ARCHIVE_{key}") for key in ("USER", "PASSWORD", "TOKEN"))
        if user:
            self.session.auth = (user.encode(), (password or "").encode())  # type: ignore[assignment]
        elif token:
            self.session.headers["Authorization"] = f"Bearer {token}"
        # A body that is sent in chunks could not be sent again.
        self._client = DICOMwebClient(self.url, self.session, chunk_size=2**40, permissive_uid=True, timeout=TIMEOUT)
        self._client.set_http_retry_params(max_attempts=3, wait_exponential_multiplier=250)

    @contextmanager
    def asking(self, gone: str | None = None) -> Iterator[None]:
        """With ``gone``, the answer that there is no such thing is that error, and no fault of the archive."""
        try:
            yield
        except requests.HTTPError as error:
            status = getattr(error.response, "status_code", None)
            if gone and status in (404, 410):
                raise NotFoundError(gone) from error
            hint = _HINTS.get(status, "")
            raise UnavailableError(f"the archive at {self.url} answered with status {status}{hint}") from error
        except (
            requests.ConnectionError,
            requests.Timeout,
            requests.exceptions.ChunkedEncodingError,
            RetryError,
        ) as error:
            fault = "has a certificate that is not trusted" if isinstance(error, requests.exceptions.SSLError) else ""
            raise UnavailableError(f"the archive at {self.url} {fault or 'is not answering'}") from error
        except (requests.RequestException, ValueError, TypeError, KeyError) as error:
            raise UnavailableError(f"the answer of {self.url} is not DICOMweb; check the address") from error

    def search(self, filters: Mapping[str, str], study: str | None = None) -> list[pydicom.Dataset]:
        """Every matching instance. An archive may send less than a page, so only an empty page is the last."""
        found: dict[str, pydicom.Dataset] = {}
        offset = 0
        with self.asking():
            while True:
                page = self._client.search_for_instances(
                    study, limit=_PAGE, offset=offset, fields=FIELDS, search_filters=dict(filters)
                )
                before, offset = len(found), offset + len(page)
                for each in (pydicom.Dataset.from_json(row, lambda *_: None) for row in page):
                    each.setdefault("StudyInstanceUID", study)
                    found[str(each["SOPInstanceUID"].value)] = each
                if len(found) == before:  # This also ends the search of an archive that ignores the offset.
                    return list(found.values())

    def retrieve(self, study: str, series: str, instance: str) -> pydicom.Dataset:
        with self.asking(gone="the archive no longer has it"):
            return self._client.retrieve_instance(study, series, instance, media_types=(("application/dicom", "*"),))

    def store(self, datasets: Sequence[pydicom.Dataset]) -> None:
        """A refusal is a plain ``InputError``: the archive is working, and may take the next."""
        with self.asking():
            try:
                causes = _failures(self._client.store_instances(datasets))
            except requests.HTTPError as error:
                if error.response is None or error.response.status_code not in _REFUSALS:
                    raise
                causes = [f"status {error.response.status_code}"]
                with suppress(ValueError, TypeError, KeyError, AttributeError):  # The body need not be DICOM's JSON.
                    if (answer := pydicom.Dataset.from_json(error.response.json())).FailedSOPSequence:
                        causes = _failures(answer)
        if causes:
            raise InputError(f"the archive did not store it ({causes[0]})")


def _failures(answer: pydicom.Dataset) -> list[str]:
    reasons = (each.get("FailureReason") for each in answer.get("FailedSOPSequence", ()))
    return [f"failure reason {reason}" for reason in reasons if reason not in _DUPLICATE]
