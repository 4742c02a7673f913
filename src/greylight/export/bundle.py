"""The files of one export: where each goes, and writing all of them or none."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from greylight.capture.output import Output
from greylight.errors import GreylightError
from greylight.export.manifest import File, Manifest, hashed, read_manifest
from greylight.files import check_folder_of, replacing, unwound, writing


@dataclass(frozen=True)
class Places:
    scene: Path

    def __post_init__(self) -> None:
        object.__setattr__(self, "scene", unwound(self.scene))
        if self.scene.suffix.lower() != ".glb":
            raise GreylightError(f"{self.scene}: an export is a .glb file. Give --out NAME.glb.")
        with writing(self.scene):
            for path in (self.scene, self.manifest, self.navigation):
                if path.exists() and not path.is_file():
                    raise GreylightError(f"{path}: this is not a file. Give another --out.")
            if self.lightmaps.exists() and not self.lightmaps.is_dir():
                raise GreylightError(f"{self.lightmaps}: this is no folder. Give another --out.")
            check_folder_of(self.scene)

    @property
    def manifest(self) -> Path:
        return self.scene.with_suffix(".manifest.json")

    @property
    def navigation(self) -> Path:
        return self.scene.with_suffix(".navmesh.glb")

    @property
    def lightmaps(self) -> Path:
        return self.scene.with_suffix(".lightmaps")

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.scene.parent).as_posix()

    def protect(self, inputs: Iterable[Path]) -> None:
        inputs = list(inputs)
        for path in (self.scene, self.manifest, self.navigation, self.lightmaps):
            Output(path, "still").protect(inputs)


class Bundle:
    """Each file waits under a scratch name until the last is whole."""

    def __init__(self, places: Places, stack: ExitStack) -> None:
        self._places, self._stack = places, stack
        self._scratch: dict[Path, Path] = {}

    def scratch(self, path: Path) -> Path:
        self._scratch[path] = self._stack.enter_context(replacing(path))
        return self._scratch[path]

    @property
    def files(self) -> list[File]:
        return [hashed(own, self._places.name_of(path)) for path, own in self._scratch.items()]

    @property
    def paths(self) -> list[Path]:
        return list(self._scratch)

    def flush(self) -> None:
        """A full disk may show only now, and must do so before any file has been replaced."""
        for own in self._scratch.values():
            with own.open("rb+") as written:
                os.fsync(written.fileno())


@contextmanager
def bundle_at(places: Places) -> Iterator[Bundle]:
    """Afterwards, what an earlier export left there and nobody has changed is taken away."""
    earlier: Manifest | None = None
    with suppress(GreylightError):
        earlier = read_manifest(places.manifest)
    try:
        with ExitStack() as stack:
            yield (bundle := Bundle(places, stack))
            bundle.flush()
        for file in earlier.files if earlier else ():
            path = places.scene.parent / file.name
            is_ours = path == places.navigation or path.parent == places.lightmaps
            with suppress(GreylightError, OSError, ValueError):
                if is_ours and path not in bundle.paths and hashed(path, file.name) == file:
                    path.unlink()
    finally:
        with suppress(OSError):
            places.lightmaps.rmdir()  # only if it is empty
