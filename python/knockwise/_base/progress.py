"""The progress bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

type Report = Callable[[int], object]


def unreported(done: int) -> None:
    """The `Report` that nobody watches."""


@contextmanager
def progress_bar(
    total: int,
    progress: bool | None,
    unit: str = "draw",
    initial: int = 0,
    stage: str | None = None,
) -> Iterator[Report]:
    """Yields a function that takes the number of finished units."""
    if not (sys.stderr is not None and sys.stderr.isatty() if progress is None else progress):
        yield unreported
        return
    from tqdm import tqdm

    delay = 0 if progress else 0.5
    with tqdm(total=total, initial=initial, unit=unit, desc=stage, leave=False, delay=delay) as bar:
        yield lambda done: bar.update(done - bar.n)
