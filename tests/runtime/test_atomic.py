import stat

import pytest

from glassgram import GlassgramError
from glassgram.runtime.atomic import atomic_write


def write(path, content, then=None):
    with atomic_write(path) as stream:
        stream.write(content)
        if then:
            raise then


def test_the_old_file_stands_until_the_new_one_is_whole(tmp_path):
    path = tmp_path / "file"
    path.write_bytes(b"old")
    with atomic_write(path) as stream:
        stream.write(b"new")
        stream.flush()
        assert path.read_bytes() == b"old"
    assert path.read_bytes() == b"new"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
def test_an_interrupted_write_changes_nothing(tmp_path, error):
    kept = tmp_path / "kept"
    kept.write_bytes(b"old")
    for path in (kept, tmp_path / "fresh"):
        with pytest.raises(error):
            write(path, b"half", then=error)
    assert kept.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [kept]


def test_a_link_and_its_files_permissions_are_kept(tmp_path):
    path, link = tmp_path / "file", tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    write(link, b"new")
    assert link.is_symlink()
    assert path.read_bytes() == b"new"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize(("name", "message"), [(".", "is a folder"), ("a/b", "create the folder")])
def test_an_impossible_destination_is_named(tmp_path, name, message):
    with pytest.raises(GlassgramError, match=message):
        write(tmp_path / name, b"")
