"""`greylight export`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from greylight.cli import options
from greylight.cli.progress import progress
from greylight.cli.report import warn
from greylight.errors import GreylightError
from greylight.export.settings import Settings


def _count(text: str, usual: int) -> Any:
    return typer.Option(metavar="N", help=f"{text} By default {usual}.")


def export(
    level: options.LevelPath = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="The .glb to write.")] = None,
    lighting: Annotated[
        str | None,
        typer.Option(
            metavar="HOW",
            help="dynamic: lights for the engine, the default. baked: lightmaps too. "
            "unlit: the light folded in, for web viewers.",
        ),
    ] = None,
    style: options.Style = None,
    models: options.Models = None,
    texture_size: Annotated[
        int | None, _count("The most pixels across a texture.", Settings.texture_size)
    ] = None,
    lightmap_size: Annotated[
        int | None, _count("About how many texels across the lightmap.", Settings.lightmap_size)
    ] = None,
    paths: Annotated[int | None, _count("More bakes smoother bounce.", Settings.paths)] = None,
    no_navmesh: Annotated[
        bool, typer.Option("--no-navmesh", help="Leave the navigation mesh out.")
    ] = False,
    scale: options.Scale = None,
    up: options.Up = None,
    map_name: options.Map = None,
    runtime: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write the networks and shaders for another engine."),
    ] = None,
) -> None:
    """Write the dressed level as glTF, for Godot, Unity, Unreal, Blender or the web."""
    given: dict[str, Any] = {
        "lighting": lighting, "style": style, "texture_size": texture_size,
        "lightmap_size": lightmap_size, "paths": paths, "scale": scale, "up": up,
    }  # fmt: skip
    given = {name: value for name, value in given.items() if value is not None}
    if out is None:
        if runtime is None or level or given or map_name or no_navmesh:
            also = "" if runtime else ", or --runtime DIR for the networks and shaders"
            raise GreylightError(f"Say where the level goes: give --out NAME.glb{also}.")
    else:
        settings = Settings(**given, models=models, navmesh=not no_navmesh)
        for name in sorted({"lightmap_size", "paths"}.intersection(given)):
            if settings.lighting == "dynamic":
                flag = name.replace("_", "-")
                raise GreylightError(f"--{flag} applies only with --lighting baked or unlit.")
        _export_level(level, map_name, out, settings)
    if runtime:
        from greylight.export.runtime.folder import write_runtime

        write_runtime(runtime, models)
        print(f"Wrote {runtime}")


def _export_level(level: Path | None, map_name: str | None, out: Path, settings: Settings) -> None:
    from greylight.export.bundle import Places
    from greylight.export.level import export_level

    places = Places(out)
    options.check_style(settings.style)
    loaded = options.opened_level(level, map_name, settings.scale, settings.up)
    exported = export_level(loaded, out, settings, progress)
    for warning in exported.warnings:
        warn(warning)
    print(f"Wrote {out} ({places.scene.stat().st_size / 2**20:,.1f} MB)")
    if maps := exported.manifest.lightmaps:
        size = f"{maps.width}×{maps.height}, {100 * maps.texel_m:.0f} cm texels"
        print(f"Wrote {places.lightmaps} ({size}, lamp layers: {len(maps.lamps)})")
    if exported.manifest.navigation:
        print(f"Wrote {places.navigation}")
    print(f"Wrote {places.manifest}")
