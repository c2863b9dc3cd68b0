import pytest

from monai_dental.io.files import replacing


def test_a_file_is_made_in_a_folder_with_the_usual_permissions(tmp_path):
    """On Windows it inherits that folder's, and keeps them when it is moved."""
    (tmp_path / "usual").mkdir()
    with replacing(tmp_path / "new" / "a.txt") as temporary:
        assert temporary.parent.stat().st_mode == (tmp_path / "usual").stat().st_mode
        temporary.write_text("whole")
    assert {path.name: path.read_text() for path in (tmp_path / "new").iterdir()} == {"a.txt": "whole"}


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "a.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "a.txt") as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.txt": "old"}
