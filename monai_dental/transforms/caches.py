"""MONAI's caches on disk, which by default give an image back without its affine."""

from traceback import walk_stack

from monai.data import PersistentDataset
from monai.transforms import LazyTrait, Transform


def check_no_move_was_dropped(transform: Transform) -> None:
    """Raise ``ValueError`` if such a cache runs a transform of points after one of MONAI's moves of the image.

    Nothing in a sample tells a plain tensor from one whose metadata was dropped, so this looks among the callers.
    """
    callers = (frame.f_locals.get("self") for frame, _ in walk_stack(None))
    dataset = next((each for each in callers if isinstance(each, PersistentDataset)), None)
    moved = False
    for each in dataset.transform.flatten().transforms if dataset is not None else ():
        if each is transform:
            break
        moved = isinstance(each, LazyTrait) or (moved and not getattr(each, "point_keys", ()))
    if moved:
        raise ValueError(
            "The cache of PersistentDataset has dropped the image's metadata, by which points follow it. Put "
            "Warpd([], point_keys) after the last of MONAI's spatial transforms that is cached, and empty the cache."
        )
