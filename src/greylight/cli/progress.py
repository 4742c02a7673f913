"""A progress bar, shown only on a terminal and gone when the work is done."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress, ProgressColumn


def terminal_bar(*columns: "str | ProgressColumn") -> "Progress":
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[], None]]:
    """Yields what to call as each of `total` steps is done."""
    from rich.progress import MofNCompleteColumn, Progress

    with terminal_bar(*Progress.get_default_columns(), MofNCompleteColumn()) as bar:
        task = bar.add_task(label, total=total)
        yield lambda: bar.advance(task)
