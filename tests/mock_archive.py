"""A small DICOMweb archive on loopback, which can be told to behave as some real ones do."""

import io
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from urllib.parse import parse_qsl, urlsplit

import pydicom
from pydicom.datadict import tag_for_keyword

_LISTED = ("SOPInstanceUID", "SeriesInstanceUID", "StudyInstanceUID", "Modality", "PatientName", "PatientID")


class MockArchive(ThreadingHTTPServer):
    """As Azure's does, it answers 409 to an instance that it has already.

    Attributes:
        instances: what it holds, by UID.
        refusals: the status with which it refuses the instances of a patient, by name.
        explains: whether a refusal has a body that gives the reason.
        largest_page: a search with a higher ``limit`` gets status 400.
        hangs: it takes requests, and sends nothing (``"answer"``) or only the headers (``"body"``).
        requests: the method and path of each that it got.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.closed = f"http://127.0.0.1:{self.server_port}/dicom-web", Event()
        self.instances, self.refusals, self.requests = {}, {}, []
        self.explains, self.largest_page, self.hangs = True, 1000, None

    def __enter__(self):
        Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        self.server.requests.append((self.command, self.path))

    def _answer(self, status, body=b"", kind="application/dicom+json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        if self.server.hangs != "answer":
            self.end_headers()
        if self.server.hangs:
            self.server.closed.wait()
        else:
            self.wfile.write(body)

    def do_GET(self):
        parts = urlsplit(self.path)
        if found := re.search(r"/instances/([\d.]+)$", parts.path):
            self.server.instances[found[1]].save_as(file := io.BytesIO())
            body = b"\r\n--part\r\nContent-Type: application/dicom\r\n\r\n" + file.getvalue() + b"\r\n--part--"
            return self._answer(200, body, 'multipart/related; type="application/dicom"; boundary=part')
        query = dict(parse_qsl(parts.query))
        limit, offset = int(query.get("limit", 100)), int(query.get("offset", 0))
        if limit > self.server.largest_page:
            return self._answer(400, b"The limit is outside the allowed range.", "text/plain")
        wanted = {key: value for key, value in query.items() if tag_for_keyword(key)}
        if study := re.search(r"/studies/([\d.]+)", parts.path):
            wanted["StudyInstanceUID"] = study[1]
        rows = [
            pydicom.Dataset({each[key].tag: each[key] for key in _LISTED if key in each}).to_json_dict()
            for each in list(self.server.instances.values())
            if all(each.get(key) == value for key, value in wanted.items())
        ][offset : offset + limit]
        return self._answer(200, json.dumps(rows).encode()) if rows else self._answer(204)

    def do_POST(self):
        body, boundary = self.rfile.read(int(self.headers["Content-Length"])), self.headers.get_boundary().encode()
        status, answer, failed = 200, pydicom.Dataset(), []
        for part in body.split(b"--" + boundary)[1:-1]:
            dataset = pydicom.dcmread(io.BytesIO(part.partition(b"\r\n\r\n")[2].removesuffix(b"\r\n")))
            refusal = self.server.refusals.get(str(dataset.PatientName))
            if refusal or dataset.SOPInstanceUID in self.server.instances:
                status, failure = refusal or 409, pydicom.Dataset()
                failure.ReferencedSOPInstanceUID = dataset.SOPInstanceUID
                failure.FailureReason = 43264 if refusal else 45070
                failed.append(failure)
            else:
                self.server.instances[str(dataset.SOPInstanceUID)] = dataset
        if failed:
            answer.FailedSOPSequence = failed
        self._answer(status, answer.to_json().encode() if self.server.explains else b"")
