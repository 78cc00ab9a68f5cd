"""Write a file, or a set of files, completely or not at all.

Content is first written to a hidden staging folder on the same disk and then renamed into place.
"""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from sccs.errors import InputError, listing

PathLike = str | os.PathLike[str]

#: The file in which a folder lists what sccs wrote there, with checksums.
MANIFEST = ".sccs-files.json"
_STAGING = ".sccs-staging-"


def check_file(path: PathLike, *, inputs: Iterable[PathLike] = (), argument: str = "path") -> None:
    """Raise `InputError` now if `atomic_file` would refuse this path later."""
    path = Path(path).expanduser()
    _refuse_inputs([path], inputs, argument)
    if path.is_dir():
        raise InputError(f"`{argument}` is {str(path)!r}, which is a folder. Give a file name.")
    if not _is_stream(path):
        _require_writable_folder(path.resolve().parent, argument)
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"`{argument}` is {str(path)!r}, which is read-only. Give another name.")


@contextmanager
def atomic_file(
    path: PathLike, *, inputs: Iterable[PathLike] = (), argument: str = "path"
) -> Iterator[Path]:
    """Yield a draft path whose content replaces ``path`` if the block ends without an error.

    Parameters
    ----------
    path
        The file to write. A link is followed, and an existing file keeps its permissions.
    inputs
        Files that must not be replaced, under any name.
    argument
        The argument that error messages name.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "note.txt"
    >>> with atomic_file(path) as draft:
    ...     _ = draft.write_text("whole")
    >>> path.read_text()
    'whole'
    """
    check_file(path, inputs=inputs, argument=argument)
    path = Path(path).expanduser()
    stream, target = _is_stream(path), path.resolve()
    with tempfile.TemporaryDirectory(prefix=_STAGING, dir=None if stream else target.parent) as tmp:
        draft = Path(tmp, path.name)
        yield draft
        if stream:
            with draft.open("rb") as source, path.open("ab") as sink:
                shutil.copyfileobj(source, sink)
        else:
            _finish(draft, target)
            os.replace(draft, target)


def check_folder(
    folder: PathLike,
    names: Iterable[str] = (),
    *,
    inputs: Iterable[PathLike] = (),
    argument: str = "folder",
) -> None:
    """Raise `InputError` now if `atomic_folder` could not write files with these names later."""
    folder = Path(folder).expanduser()
    nearest = next(p for p in (folder, *folder.absolute().parents) if os.path.lexists(p))
    _require_writable_folder(nearest, argument)
    ours = _manifest(folder, argument)
    present = [name for name in sorted({*names, *ours}) if os.path.lexists(folder / name)]
    _refuse_inputs([folder / name for name in present], inputs, argument)
    if foreign := [name for name in present if not _unchanged(folder / name, ours.get(name))]:
        raise InputError(
            f"`{argument}` is {str(folder)!r}, which holds {listing(foreign, 4)}: not written by "
            "sccs, or edited since, and so never replaced. Move that away or use another folder."
        )


@contextmanager
def atomic_folder(
    folder: PathLike, *, inputs: Iterable[PathLike] = (), argument: str = "folder"
) -> Iterator[Path]:
    """Yield an empty draft folder whose files all move into ``folder`` if the block succeeds.

    They take the place of the whole set that the last call wrote there, so nothing stale remains.
    Other files stay as they are. If one is in the way, or if one of the earlier set was edited,
    nothing is written.

    Parameters
    ----------
    folder
        The destination, which is created if needed.
    inputs
        Files that must not be replaced or removed, under any name.
    argument
        The argument that error messages name.

    Examples
    --------
    >>> folder = getfixture("tmp_path") / "out"
    >>> with atomic_folder(folder) as draft:
    ...     _ = (draft / "a.txt").write_text("one")
    >>> (folder / "a.txt").read_text()
    'one'
    """
    folder, inputs = Path(folder).expanduser(), list(inputs)
    check_folder(folder, inputs=inputs, argument=argument)
    with ExitStack() as undo:
        _make_folders(folder, undo)
        staging = Path(tempfile.mkdtemp(prefix=_STAGING, dir=folder))
        draft, retired = staging / "new", staging / "old"
        # `rmdir`, not `rmtree`: should putting the earlier files back fail, they are still in here.
        undo.callback(_remove_if_empty, staging)
        undo.callback(shutil.rmtree, draft, ignore_errors=True)
        draft.mkdir()
        yield draft
        names = sorted(p.relative_to(draft).as_posix() for p in draft.rglob("*") if p.is_file())
        check_folder(folder, names, inputs=inputs, argument=argument)
        checksums = {name: checksum(draft / name) for name in names}
        (draft / MANIFEST).write_text(json.dumps(checksums, indent=1), encoding="utf-8")
        for name in (*names, MANIFEST):
            _finish(draft / name, folder / name)
        earlier = [n for n in (*_manifest(folder, argument), MANIFEST) if (folder / n).exists()]
        _move_all(earlier, folder, retired, undo)
        _move_all([MANIFEST, *names], draft, folder, undo)
        undo.pop_all()
    shutil.rmtree(staging, ignore_errors=True)
    for parent in sorted({p for name in earlier for p in Path(name).parents[:-1]}, reverse=True):
        _remove_if_empty(folder / parent)


def checksum(path: PathLike) -> str:
    """Return the SHA-256 of a file's bytes."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_stream(path: Path) -> bool:
    """Tell a pipe or a device, which must be written to and never renamed over."""
    return path.exists() and (not path.is_file() or str(path.parent) in ("/dev", "/dev/fd"))


def _refuse_inputs(paths: list[Path], inputs: Iterable[PathLike], argument: str) -> None:
    for source in (Path(name).expanduser() for name in inputs):
        if source.exists() and any(path.exists() and path.samefile(source) for path in paths):
            raise InputError(
                f"`{argument}` would overwrite the input {str(source)!r}. Write somewhere else."
            )


def _require_writable_folder(folder: Path, argument: str) -> None:
    if not folder.is_dir():
        problem = "is not a folder" if os.path.lexists(folder) else "does not exist"
    elif not os.access(folder, os.W_OK | os.X_OK):
        problem = "is read-only"
    else:
        return
    raise InputError(
        f"`{argument}` needs the folder {str(folder)!r}, which {problem}. Give a writable folder."
    )


def _manifest(folder: Path, argument: str) -> dict[str, str]:
    """Return the checksum of each file that sccs wrote inside a folder."""
    if not (folder / MANIFEST).exists():
        return {}
    try:
        listed = json.loads((folder / MANIFEST).read_bytes()).items()
    except (ValueError, AttributeError) as error:
        raise InputError(
            f"`{argument}` is {str(folder)!r}, whose list of files ({MANIFEST}) is damaged. "
            "Use another folder."
        ) from error
    return {n: digest for n, digest in listed if not Path(n).anchor and ".." not in Path(n).parts}


def _unchanged(path: Path, digest: str | None) -> bool:
    return bool(digest) and path.is_file() and not path.is_symlink() and checksum(path) == digest


def _finish(draft: Path, target: Path) -> None:
    """Put a draft's bytes on the disk, and give it the permissions of the file it replaces."""
    with draft.open("r+b") as file:
        os.fsync(file.fileno())
    if target.is_file():
        shutil.copymode(target, draft)


def _make_folders(folder: Path, undo: ExitStack) -> None:
    for step in (*reversed(folder.parents), folder):
        if not step.is_dir():
            step.mkdir(exist_ok=True)
            undo.callback(_remove_if_empty, step)


def _move_all(names: list[str], source: Path, target: Path, undo: ExitStack) -> None:
    for name in names:
        _make_folders((target / name).parent, undo)
        os.replace(source / name, target / name)
        undo.callback(os.replace, target / name, source / name)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
