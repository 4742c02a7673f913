"""`greylight splat`: one subcommand for each thing done to Gaussian splats."""

from pathlib import Path
from typing import Annotated

import typer

from greylight.cli.report import complain
from greylight.cli.splat_collider import collider
from greylight.cli.splat_lift import lift
from greylight.cli.splat_train import train
from greylight.errors import GreylightError

app = typer.Typer(
    help="Convert and make Gaussian splats.", no_args_is_help=True, rich_markup_mode=None
)
app.command()(lift)
app.command()(train)


@app.command()
def convert(
    source: Annotated[
        Path,
        typer.Argument(metavar="IN", help="A .ply, .spz, .splat, .sog or .glb, or a SOG folder."),
    ],
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A .ply, .spz or .glb to write.")],
    up: Annotated[
        str | None,
        typer.Option(
            metavar="AXIS",
            help="IN's axis that points up: x, y, z, -x, -y or -z. Default: its format's habit.",
        ),
    ] = None,
    scale: Annotated[float | None, typer.Option(help="Metres in one of IN's units.")] = None,
    degree: Annotated[
        int, typer.Option(min=0, max=3, help="The highest degree of harmonics to keep.")
    ] = 3,
) -> None:
    """Write a splat file in another format."""
    from dataclasses import replace

    from greylight.files import is_among
    from greylight.splats.files import check_writable, read_splats, write_splats
    from greylight.splats.harmonics import COUNTS

    check_writable(out)
    reading = read_splats(source, up=up, scale=scale)
    if is_among(out, [source]):
        raise GreylightError(f"{out}: this is the input, which is never overwritten. Rename OUT.")
    for kind, text in reading.notes:
        complain(f"{kind}: {text}")
    splats = replace(reading.splats, harmonics=reading.splats.harmonics[:, : COUNTS[degree]])
    write_splats(splats, out)
    print(f"Wrote {out}: {len(splats):,} splats, {out.stat().st_size / 2**20:,.1f} MB.")


app.command()(collider)
