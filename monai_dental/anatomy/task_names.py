"""The two kinds of work: landmarks on films, and teeth in photos."""

from enum import StrEnum


class TaskName(StrEnum):
    CEPH = "ceph"
    TEETH = "teeth"
