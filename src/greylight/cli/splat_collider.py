"""`greylight splat collider`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from greylight.cli import options
from greylight.cli.report import warn
from greylight.errors import GreylightError


def collider(
    source: Annotated[Path, typer.Argument(metavar="SPLATS", help="A splat file.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A .glb.  [default: beside SPLATS, where play looks]"),
    ] = None,
    scale: options.Scale = None,
    up: options.Up = None,
) -> None:
    """Write the collision that is built for splats, to keep, edit or take to another engine."""
    from rich.console import Console

    from greylight.export.collider import collider_glb
    from greylight.files import is_among, write_bytes
    from greylight.level.clouds.scans import collider_beside, scan_of

    is_named, out = out is not None, out or collider_beside(source)
    if not is_named and os.path.lexists(out):
        raise GreylightError(f"{out}: there is a collider already. Name it in --out to replace it.")
    if out.suffix.lower() != ".glb":
        raise GreylightError(f"{out}: a collider is written as GLB. End the name in .glb.")
    if is_among(out, [source]):
        raise GreylightError(f"{out}: this is the input, which is never overwritten. Rename it.")
    with Console(stderr=True).status("Building collision"):
        scan = scan_of(source, up, scale)
        mesh = scan.skin
    if mesh is None:
        raise GreylightError(f"{source}: its splats {scan.doubt}")
    if scan.doubt:
        warn(f"{source}: its splats {scan.doubt}")
    write_bytes(out, collider_glb(mesh, "collider"))
    print(f"Wrote {out}: {len(mesh.triangles):,} triangles.")
