"""One thin module per command. Each keeps its heavy imports inside, so `--help` is instant."""

import atexit
import gc
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from greylight.cli import splat, train
from greylight.cli.edit import edit
from greylight.cli.enhance import enhance
from greylight.cli.export import export
from greylight.cli.info import info
from greylight.cli.interrupt import unwind_on_signals
from greylight.cli.join import join
from greylight.cli.material import material
from greylight.cli.new import new
from greylight.cli.play import play
from greylight.cli.record import record
from greylight.cli.render import render
from greylight.cli.replay import replay
from greylight.cli.report import complain, tolerate_any_letter
from greylight.cli.verify import verify
from greylight.errors import GreylightError

EXIT_BAD_INPUT = 2

app = typer.Typer(
    help="Greylight: play a greybox level looking finished.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command()(play)
app.command()(edit)
app.command()(join)
app.command()(new)
app.command()(render)
app.command()(replay)
app.command()(record)
app.command()(export)
app.command()(verify)
app.command()(enhance)
app.command()(info)
app.command()(material)
app.add_typer(splat.app, name="splat")
app.add_typer(train.app, name="train")
for _group in (app, splat.app, train.app):  # or a list of commands cuts each one's line short
    for _command in _group.registered_commands:
        _command.short_help = (_command.callback.__doc__ or "").partition("\n")[0]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"greylight {version('greylight')}")
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Options that come before the command."""


def main() -> None:
    unwind_on_signals()
    tolerate_any_letter()
    atexit.register(gc.freeze)  # spares a last search for cycles, which takes 0.4 s after Numba
    try:
        app(prog_name="greylight")
    except GreylightError as error:
        complain(str(error))
        sys.exit(EXIT_BAD_INPUT)
