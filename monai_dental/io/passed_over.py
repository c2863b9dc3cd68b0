"""The files that a run finds and does not use."""

from collections import defaultdict
from os import PathLike
from os.path import realpath
from pathlib import Path

_MOST_NAMED = 10


class PassedOver:
    """Paths, by the reason.

    Args:
        used: files that the run reads in another way, such as its manifest.

    Example:
        >>> passed_over = PassedOver()
        >>> passed_over.add("notes.txt", "not an image")
        >>> passed_over.lines()
        ['Passed over 1 (not an image): notes.txt']
    """

    def __init__(self, *used: Path | None) -> None:
        self._used = {realpath(each) for each in used if each}
        self._paths: dict[str, dict[str, None]] = defaultdict(dict)

    def add(self, path: str | PathLike[str], reason: str) -> None:
        if realpath(path) not in self._used:
            self._paths[reason][str(path)] = None

    def lines(self) -> list[str]:
        """A line for each reason, which counts its files and names the first few."""
        lines = []
        for reason, paths in self._paths.items():
            more = f" and {len(paths) - _MOST_NAMED} more" * (len(paths) > _MOST_NAMED)
            lines.append(f"Passed over {len(paths)} ({reason}): {', '.join([*paths][:_MOST_NAMED])}{more}")
        return [line.encode(errors="replace").decode() for line in lines]
