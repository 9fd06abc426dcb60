"""Writing a file whole or not at all."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yields the path to write to, which takes the place of `path` if all goes well.

    A link is followed, and a file that is replaced keeps its permissions.
    """
    with _beside(path) as (partial, target):
        yield partial
        partial.replace(target)


def require_writable(path: Path) -> None:
    """Fails as writing this file would, and changes nothing."""
    with _beside(path):
        pass


@contextmanager
def _beside(path: Path) -> Iterator[tuple[Path, Path]]:
    """Yields a new, empty file beside the one that the path leads to; and that one."""
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{target.name[:50]}.{os.getpid()}.partial")
    try:
        try:
            partial.touch()
            with suppress(FileNotFoundError):
                shutil.copymode(target, partial)
                if not os.access(target, os.W_OK):
                    raise PermissionError(errno.EACCES, "the file is read-only")
            yield partial, target
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise type(error)(f"can't write {path}: {error.strerror or error}") from None
