import json
import os
import stat

import pytest

from sccs.errors import InputError
from sccs.io import atomic
from sccs.io.atomic import MANIFEST, atomic_file, atomic_folder, check_file, check_folder


def snapshot(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_text() if path.is_file() else None
        for path in folder.rglob("*")
    }


def write_set(folder, files, error=None, **options):
    with atomic_folder(folder, **options) as draft:
        for name, text in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_text(text)
        if error:
            raise error


def write_one(path, text, error=None, **options):
    with atomic_file(path, **options) as draft:
        draft.write_text(text)
        if error:
            raise error


def test_failure_keeps_the_earlier_file(tmp_path):
    write_one(tmp_path / "a.csv", "old")
    with pytest.raises(KeyboardInterrupt):
        write_one(tmp_path / "a.csv", "half", KeyboardInterrupt)
    assert snapshot(tmp_path) == {"a.csv": "old"}


def test_permissions_are_the_usual_ones_or_the_earlier_files(tmp_path):
    (tmp_path / "plain").mkdir()
    (tmp_path / "plain/a").write_text("")
    write_one(tmp_path / "a", "")
    write_set(tmp_path / "out", {"sub/a": ""})
    for ours, usual in [("a", "plain/a"), ("out/sub/a", "plain/a"), ("out/sub", "plain")]:
        assert (tmp_path / ours).stat().st_mode == (tmp_path / usual).stat().st_mode
    (tmp_path / "a").chmod(0o640)
    write_one(tmp_path / "a", "again")
    assert stat.S_IMODE((tmp_path / "a").stat().st_mode) == 0o640


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_an_input_is_never_replaced_through_a_link(tmp_path, link):
    source = tmp_path / "data.h5ad"
    source.write_text("cells")
    link(source, tmp_path / "out.csv")
    for name in ("out.csv", "data.h5ad"):
        with pytest.raises(InputError, match="`output` would overwrite the input"):
            write_one(tmp_path / name, "table", inputs=[source], argument="output")
    assert source.read_text() == "cells"


def test_a_link_to_an_output_stays_a_link(tmp_path):
    (tmp_path / "link").symlink_to("real")
    write_one(tmp_path / "link", "table")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_text() == "table"


def test_a_pipe_is_written_to_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_one(pipe, "table")
    assert os.read(reader, 10) == b"table"
    os.close(reader)
    assert pipe.is_fifo()


def test_unusable_paths_are_refused_up_front(tmp_path):
    (tmp_path / "file").write_text("")
    with pytest.raises(InputError, match="is a folder"):
        check_file(tmp_path)
    with pytest.raises(InputError, match="does not exist"):
        check_file(tmp_path / "absent/a.csv")
    with pytest.raises(InputError, match="is not a folder"):
        check_folder(tmp_path / "file/out")


def test_a_new_set_replaces_the_old_and_leaves_other_files(tmp_path):
    write_set(tmp_path, {"a": "1", "old/b": "1", "kept/c": "1"})
    (tmp_path / "kept/notes").write_text("mine")
    write_set(tmp_path, {"a": "2", "new/d": "2"})
    found = snapshot(tmp_path)
    assert set(json.loads(found.pop(MANIFEST))) == {"a", "new/d"}
    assert found == {"a": "2", "new": None, "new/d": "2", "kept": None, "kept/notes": "mine"}


@pytest.mark.parametrize("name", ["a", "b"], ids=["edited", "foreign"])
def test_users_work_is_never_replaced(tmp_path, name):
    write_set(tmp_path, {"a": "1"})
    (tmp_path / name).write_text("mine")
    before = snapshot(tmp_path)
    with pytest.raises(InputError, match=f"holds '{name}'"):
        write_set(tmp_path, {"a": "2", "b": "2"})
    assert snapshot(tmp_path) == before


def test_an_input_among_the_earlier_set_is_not_removed(tmp_path):
    write_set(tmp_path, {"a": "1"})
    with pytest.raises(InputError, match="overwrite the input"):
        write_set(tmp_path, {"b": "2"}, inputs=[tmp_path / "a"])


def test_the_manifest_cannot_claim_files_outside_its_folder(tmp_path):
    (outside := tmp_path / "outside").write_text("mine")
    (tmp_path / "out").mkdir()
    claims = dict.fromkeys(["../outside", str(outside)], atomic.checksum(outside))
    (tmp_path / "out" / MANIFEST).write_text(json.dumps(claims))
    write_set(tmp_path / "out", {"a": "1"})
    assert outside.read_text() == "mine"


def test_a_failed_first_set_leaves_nothing(tmp_path):
    with pytest.raises(RuntimeError):
        write_set(tmp_path / "deep/out", {"a": "1"}, RuntimeError)
    assert snapshot(tmp_path) == {}


@pytest.mark.parametrize("failing", range(6))
def test_a_failure_at_any_rename_restores_the_earlier_set(tmp_path, monkeypatch, failing):
    write_set(tmp_path, {"a": "1", "old/b": "1"})
    before, calls, replace = snapshot(tmp_path), iter(range(100)), os.replace

    def unreliable(source, target):
        if next(calls) == failing:
            raise OSError("disk full")
        replace(source, target)

    monkeypatch.setattr(os, "replace", unreliable)
    with pytest.raises(OSError, match="disk full"):
        write_set(tmp_path, {"a": "2", "new/c": "2"})
    assert snapshot(tmp_path) == before
