"""`greylight splat lift`: one picture becomes a scene to step into."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from greylight.cli.report import complain
from greylight.errors import GreylightError


def lift(
    picture: Annotated[Path, typer.Argument(metavar="PICTURE", help="A JPEG, PNG, WebP or TIFF.")],
    out: Annotated[Path, typer.Option(help="A .ply, .spz or .glb to write.")],
    depth: Annotated[
        Path | None, typer.Option(help="Its depth map, of any size: PNG, TIFF, EXR or npy.")
    ] = None,
    depth_kind: Annotated[
        Literal["metres", "millimetres", "relative", "inverse"] | None,
        typer.Option(help="What the map holds: inverse is white where near. Default: a guess."),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="A Hugging Face depth model or its folder, in place of --depth. "
            "Default: Depth Anything V2 Small. Needs the `diffusion` extra.",
        ),
    ] = None,
    fov: Annotated[
        float | None,
        typer.Option(min=1, max=150, help="Horizontal, in degrees. Default: from the EXIF."),
    ] = None,
    camera_height: Annotated[
        float | None,
        typer.Option(min=0.01, max=100, help="Metres above the floor. It sets the scale."),
    ] = None,
    splats: Annotated[
        int, typer.Option(min=1_000, max=8_000_000, help="At most: a larger picture is reduced.")
    ] = 600_000,
    level: Annotated[bool, typer.Option(help="Find the floor, and lay it at y = 0.")] = True,
    sky: Annotated[bool, typer.Option(help="Keep the sky, as a far backdrop.")] = True,
) -> None:
    """Turn one picture into splats. What it does not show is left empty."""
    import math
    from dataclasses import replace

    from greylight.files import is_among
    from greylight.splats.files import check_writable, write_splats
    from greylight.splats.formats.raw import Note
    from greylight.splats.lift import lifting
    from greylight.splats.lift.depth_files import DepthMap, read_depth
    from greylight.splats.lift.photo import read_photo

    if depth and model:
        raise GreylightError("--depth and --model both give the depth. Leave one out.")
    if depth_kind and not depth:
        raise GreylightError("--depth-kind describes a file. Give one with --depth.")
    if math.isnan((fov or 0) + (camera_height or 0)):
        raise GreylightError("--fov and --camera-height take numbers, and nan is none.")
    check_writable(out)
    if is_among(out, filter(None, (picture, depth))):
        raise GreylightError(f"{out}: this is an input, which is never overwritten. Rename --out.")
    photo = read_photo(picture, splats)
    notes: list[Note] = []
    if depth:
        depth_map = read_depth(depth, photo, depth_kind, notes)
    else:
        from greylight.pretrained.depth import DEFAULT_MODEL, estimate_depth

        estimate = estimate_depth(photo.pixels[..., :3], model or DEFAULT_MODEL)
        depth_map = DepthMap(estimate.values, "metres" if estimate.is_metric else "inverse")
        photo = replace(photo, fov=photo.fov or estimate.fov)
        weights = estimate.weights
        notes.append(("guessed", f"depth, by {weights.name} (licence: {weights.licence})"))
    scene = lifting.lift(photo, depth_map, fov=fov, height_m=camera_height, level=level, sky=sky)
    for kind, text in (*notes, *scene.notes):
        complain(f"{kind}: {text}")
    write_splats(scene.splats, out)
    print(f"Wrote {out}: {len(scene.splats):,} splats, taken from {scene.eye[1]:.2f} m up.")
