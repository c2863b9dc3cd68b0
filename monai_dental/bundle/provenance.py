"""Which images a bundle was trained on, as hashes that name nobody."""

from collections.abc import Iterable
from pathlib import Path

from monai_dental.data.cases import Case
from monai_dental.io.files import file_digest, replacing

_LIST = Path("docs", "training_images.txt")


def image_key(case: Case) -> str:
    """A public data set's own name for an image, which holds in any format, or else the start of its hash."""
    return case.get("public_name") or file_digest(Path(case["image"]))[:16]


def training_images(root: Path) -> set[str]:
    return set((root / _LIST).read_text("utf-8").split()) if (root / _LIST).is_file() else set()


def add_training_images(root: Path, keys: Iterable[str], afresh: bool = False) -> None:
    listed = {*keys, *(() if afresh else training_images(root))}
    with replacing(root / _LIST) as temporary:
        temporary.write_text("".join(f"{key}\n" for key in sorted(listed)), "utf-8")
