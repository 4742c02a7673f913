"""`greylight info`: what was read, guessed and skipped, and what cannot be reached."""

from typing import Annotated

import typer

from greylight.cli.options import LevelPath, Map, Scale, Up


def info(
    level: LevelPath = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")] = False,
    scale: Scale = None,
    up: Up = None,
    map: Map = None,
) -> None:
    """Say what a level holds, what was guessed or skipped, and what players cannot reach."""
    import json

    import msgspec
    from rich.console import Console

    from greylight.level.load import load_level, maps_in
    from greylight.level.report import as_text, make_report
    from greylight.scene.mesh import class_areas
    from greylight.world.navigation.reach import survey

    with Console(stderr=True).status("Reading the level") as status:  # shown only on a terminal
        loaded = load_level(level, map=map, scale=scale, up=up)
        maps = [name for file in loaded.files[:2] for name in maps_in(file)]  # its, or its source's
        walking = survey(
            loaded, lambda m2: status.update(f"Walking the level: {m2:,.0f} m² so far")
        )
        report = make_report(loaded, class_areas(loaded), walking, maps)
    text = json.dumps(msgspec.to_builtins(report), indent=2) if as_json else as_text(report)
    print(text)
