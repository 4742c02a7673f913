"""`greylight join`."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Annotated

import typer

import greylight as gl
from greylight.cli import options
from greylight.cli.hosting import NoOpen, attend
from greylight.cli.progress import terminal_bar
from greylight.cli.report import complain, warn

_BAR_BYTES = 2**20  # a smaller level is here before a bar could be read


def join(
    url: Annotated[str, typer.Argument(metavar="URL", help="The link that the host printed.")],
    name: options.Name = "",
    look: options.Look = options.DEFAULT_LOOK,
    style: options.Style = None,
    models: options.Models = None,
    size: options.Size = options.DEFAULT_SIZE,
    budget: options.Budget = None,
    stats: options.Stats = False,
    upscale: options.Upscale = False,
    model: options.OwnModel = None,
    splat_program: options.SplatProgram = None,
    port: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=65535,
            metavar="N",
            help="Of your page. 0 picks any.  [default: from 8640 up]",
        ),
    ] = None,
    no_open: NoOpen = False,
) -> None:
    """Join another's game, and draw it on this computer."""
    from greylight.net.link import parse_link
    from greylight.web.game import Pace
    from greylight.web.listen import listen

    link, pixels = parse_link(url), options.parse_size(size)
    pace = Pace(options.checked_budget(budget), stats)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        options.check_look(look)
        options.check_style(style)
        finish = options.finishing(look, pixels, upscale, model)
        finish |= options.programming(splat_program)
        from greylight.net.guest import Guest
        from greylight.web.server import serve_session

        with _progress() as on_progress:
            guest = stack.enter_context(Guest(url, name, on_progress))
        # Only now: with no game at 127.0.0.1:8640, the link would have led to our own page.
        listener = stack.enter_context(listen("127.0.0.1", port))
        complain(f"Joined {guest.level.name} at {link.source} as {guest.name}.")
        for warning in guest.level.warnings:
            warn(warning)
        server = serve_session(
            listener,
            guest,
            open_renderer=lambda level: gl.Renderer(level, pixels, look, style, models, **finish),
            look=look,
            style=style,
            on_warning=warn,
            pace=pace,
        )
        attend(stack.enter_context(server), no_open)


@contextmanager
def _progress() -> Iterator[Callable[[int, int], None]]:
    from rich import progress

    columns = "Fetching the level", progress.BarColumn(), progress.DownloadColumn()
    with terminal_bar(*columns, progress.TimeRemainingColumn()) as bar:
        task = bar.add_task("", visible=False)
        yield lambda come, needed: bar.update(
            task, completed=come, total=needed, visible=needed > _BAR_BYTES
        )
