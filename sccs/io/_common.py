"""What every reader needs: a readable file to start from, and an AnnData to end with."""

import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sccs.errors import InputError
from sccs.io.atomic import PathLike

if TYPE_CHECKING:
    from anndata import AnnData


def readable(path: PathLike, argument: str) -> Path:
    """Return the path of a file that exists, can be read and is not empty."""
    file = Path(path).expanduser()
    if not file.exists():
        problem = "does not exist. Check the path"
    elif not file.is_file():
        problem = "is a folder or a pipe. Give a file"
    elif not os.access(file, os.R_OK):
        problem = "you may not read. Check its permissions"
    elif file.stat().st_size == 0:
        problem = "is empty. Save or copy it again"
    else:
        return file
    raise InputError(f"`{argument}` is {str(path)!r}, which {problem}.")


def assemble(**parts: Any) -> "AnnData":
    """Build an AnnData. Duplicate names are harmless to scoring, so they raise no warning."""
    from anndata import AnnData

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(Observation|Variable) names are not unique")
        return AnnData(**parts)
