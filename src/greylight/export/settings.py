"""What an export is asked for. Light to import, so that the command refuses a slip at once."""

from dataclasses import dataclass
from pathlib import Path

from greylight.errors import GreylightError, suggest

LIGHTINGS = ("dynamic", "baked", "unlit")
TEXTURE_SIZES = (32, 4096)
LIGHTMAP_SIZES = (32, 4096)  # the largest takes some 4 GB to bake
PATHS = (4, 16384)


@dataclass(frozen=True)
class Settings:
    lighting: str = "dynamic"
    style: str | None = None
    models: Path | None = None
    texture_size: int = 2048  # holds a wet floor's four cloths each way at their full size
    lightmap_size: int = 1024  # texels of 6 to 9 cm on the built-in levels
    paths: int = 128  # from each point that gathers bounce light
    navmesh: bool = True
    scale: float | None = None  # these two as the level was loaded
    up: str | None = None

    def __post_init__(self) -> None:
        if self.lighting not in LIGHTINGS:
            mend = suggest(self.lighting, LIGHTINGS)
            raise GreylightError(f"--lighting {self.lighting}: no such lighting. {mend}")
        for flag, value, (least, most) in (
            ("--texture-size", self.texture_size, TEXTURE_SIZES),
            ("--lightmap-size", self.lightmap_size, LIGHTMAP_SIZES),
            ("--paths", self.paths, PATHS),
        ):
            if not least <= value <= most:
                raise GreylightError(f"{flag} {value}: give {least} to {most}.")
