import errno
import stat
from pathlib import Path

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


def refuse(*paths):
    """What Windows does to a rename when another program has either file open."""
    raise PermissionError(errno.EACCES, "Access is denied")


@pytest.mark.parametrize("name", ["scored.xlsx", "a.b.csv.gz", ".hidden.csv", "x" * 250 + ".csv"])
def test_a_result_that_cannot_replace_an_open_file_is_kept_in_sight(tmp_path, monkeypatch, name):
    path = tmp_path / name
    path.write_bytes(b"old")
    monkeypatch.setattr(Path, "replace", refuse)
    for content in (b"first", b"second"):
        before = set(tmp_path.iterdir())
        with pytest.raises(GlassgramError, match=r"Access is denied.*have it open") as caught:
            write(path, content)
        (kept,) = set(tmp_path.iterdir()) - before
        assert f"kept as {kept}." in str(caught.value)
        assert kept.name.startswith("new-")
        assert kept.name.endswith(name[-12:])
    assert {file.read_bytes() for file in tmp_path.iterdir()} == {b"old", b"first", b"second"}


def test_a_result_is_kept_whatever_stops_the_rename(tmp_path):
    def write_while_a_folder_takes_the_name():
        with atomic_write(tmp_path / "a.csv") as stream:
            stream.write(b"new")
            (tmp_path / "a.csv").mkdir()

    with pytest.raises(GlassgramError, match="kept as"):
        write_while_a_folder_takes_the_name()
    assert [file.read_bytes() for file in tmp_path.glob("new-*-a.csv")] == [b"new"]


def test_a_result_that_cannot_be_renamed_at_all_stays_where_it_is(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "replace", refuse)
    monkeypatch.setattr(Path, "rename", refuse)
    with pytest.raises(GlassgramError) as caught:
        write(tmp_path / "a.csv", b"new")
    (kept,) = tmp_path.iterdir()
    assert f"kept as {kept}." in str(caught.value)
    assert kept.read_bytes() == b"new"
