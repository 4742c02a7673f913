"""Where each pass of each frame is: by a capture's manifest, or by its files' names."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from greylight.capture.foreign.names import NONE, role_of, sort_labels
from greylight.capture.foreign.pictures import MAIN, SUFFIXES, read_header
from greylight.capture.foreign.presets import PRESETS, Preset, guess_preset
from greylight.capture.foreign.series import Series, check_whole, find_series, split
from greylight.capture.manifest import NAME, Manifest, read_manifest
from greylight.errors import GreylightError


class Place(NamedTuple):
    path: Path
    layer: str


@dataclass(frozen=True)
class Layout:
    count: int
    places: Callable[[int], dict[str, Place]]  # of a frame, by pass
    files: Callable[[], Iterator[Path]]  # all of the clip's, though one frame be asked for
    preset: Preset
    manifest: Manifest | None = None


def _role(label: str) -> str:
    return (role_of(label) or ("",))[0]


def _in_layers(path: Path, chosen: Mapping[str, str]) -> dict[str, str]:
    """The layer of each pass in a file that may hold several."""
    layers = read_header(path).layers
    sorted_ = sort_labels((layer for layer in layers if layer != MAIN), chosen)
    for role, tied in sorted_.items():
        if len(tied) > 1 and not (role == "color" and MAIN in layers):
            raise GreylightError(
                f"{path}: {tied[0]} and {tied[1]} could each be the {role}. "
                f"Choose with --pass {role}={tied[0]}."
            )
    found = {role: tied[0] for role, tied in sorted_.items()}
    return (
        found | {"color": MAIN}
        if MAIN in layers and "color" not in chosen.keys() & found
        else found
    )


def _own_layer(path: Path, role: str) -> str:
    """In a file that is named for one pass."""
    layers = read_header(path).layers
    named = [layer for layer in layers if _role(layer) == role]
    return min(named or layers)


def _of_manifest(
    folder: Path, whole: Manifest, told: Manifest, chosen: Mapping[str, str]
) -> Layout:
    """`told` has the frames of the `whole` capture that are asked for."""
    if not told.frames:
        raise GreylightError(f"{folder / NAME}: lists no frames. Render the capture again.")
    first = told.frames[0].buffers
    layers = _in_layers(folder / first, chosen) if first else {}

    def places(index: int) -> dict[str, Place]:
        entry, found = told.frames[index], {}
        for key, is_needed in (("buffers", layers), ("color", "color" not in layers and index)):
            if is_needed and not getattr(entry, key):
                raise GreylightError(
                    f"{folder / NAME}: frames[{index}] names no {key}, as the first does. Add it."
                )
        if entry.buffers:
            found = {role: Place(folder / entry.buffers, layer) for role, layer in layers.items()}
        if entry.color:
            found["image" if "color" in found else "color"] = Place(folder / entry.color, MAIN)
        return found

    def files() -> Iterator[Path]:
        return (folder / name for name in whole.file_names)

    return Layout(len(told.frames), places, files, PRESETS["greylight"], told)


def _one(folder: Path, role: str, tied: list[Series], numbers: dict[Series, list[int]]) -> Series:
    """An EXR file is preferred to a PNG file of the same name."""
    if len({series.label for series in tied}) > 1:
        first, second = (s.path(numbers[s][0]).relative_to(folder) for s in (tied[0], tied[-1]))
        raise GreylightError(
            f"{folder}: {first} and {second} could each be the {role}. "
            f"Keep one clip to a folder, or choose with --pass {role}=NAME."
        )
    return min(tied, key=lambda series: series.after.lower())


def _colors(source: Path, numbers: dict[Series, list[int]], named: set[Series]) -> list[Series]:
    """The series of one frame's picture; or of a folder, those that are named for no pass."""
    if source.is_file():
        before, figures, after = split(source)
        own = (source.parent, before, after, bool(figures))
        found = [s for s in numbers if (s.folder, s.before, s.after, s.digits > 0) == own]
        if not found:
            raise GreylightError(f"{source}: this is a hidden file. Rename it.")
        return found
    plain = [s for s in numbers if s not in named]
    if not plain:
        raise GreylightError(
            f"{source}: the color pass is missing: there is only "
            f"{', '.join(s.label for s in numbers)[:200]}. "
            "Add the pictures, or name them with --pass color=NAME."
        )
    plain = [s for s in plain if s.folder == source] or plain
    return [s for s in plain if s.digits] or plain


def _of_files(source: Path, folder: Path, chosen: Mapping[str, str]) -> Layout:
    numbers = find_series(folder)
    if not numbers:
        raise GreylightError(f"{folder}: holds no .exr or .png files, and no {NAME}.")
    by_role = sort_labels({series.label for series in numbers}, chosen)
    tied = {role: [s for s in numbers if s.label in labels] for role, labels in by_role.items()}
    unwanted = {s for s in numbers if chosen.get(_role(s.label)) == NONE}
    if source.is_file() or "color" not in tied:
        tied["color"] = _colors(source, numbers, unwanted.union(*tied.values()))
    main = _one(folder, "color", tied.pop("color"), numbers)
    first = source if source.is_file() else main.path(numbers[main][0])
    found = {role: (main, layer) for role, layer in _in_layers(first, chosen).items()}
    for role in sorted(tied.keys() - found.keys()):
        series = _one(folder, role, tied[role], numbers)
        if series.digits or not main.digits or role in ("mask", "hud"):
            found[role] = series, _own_layer(series.path(numbers[series][0]), role)
    used = {main: "color"} | {s: role for role, (s, _) in found.items() if s != main}
    if source.is_file():
        ends = [int(split(source)[1] or 0)]
    else:
        ends = [numbers[s][end] for s in used if s.digits or s == main for end in (0, -1)]
    frames = range(min(ends), max(ends) + 1)
    for series, role in used.items():
        check_whole(series, numbers[series], frames, role)
    header = read_header(first)
    preset = guess_preset([*header.notes, *header.layers, *(s.label for s in used)])

    def places(index: int) -> dict[str, Place]:
        return {role: Place(s.path(frames[index]), layer) for role, (s, layer) in found.items()}

    def files() -> Iterator[Path]:
        return (series.path(number) for series in {*used, *unwanted} for number in numbers[series])

    return Layout(len(frames), places, files, preset)


def find_layout(source: Path, chosen: Mapping[str, str]) -> Layout:
    """`source` is a folder, a capture's manifest, or one frame's picture."""
    try:
        if not source.exists():
            raise GreylightError(f"{source}: no such file or folder. Check the path.")
        folder = source.parent if source.name == NAME else source
        if (folder / NAME).is_file():
            whole = read_manifest(folder)
            return _of_manifest(folder, whole, whole, chosen)
        if source.is_file() and (source.parent / NAME).is_file():
            whole = read_manifest(source.parent)
            if own := [one for one in whole.frames if source.name in (one.color, one.buffers)]:
                return _of_manifest(source.parent, whole, replace(whole, frames=own[:1]), chosen)
        if not source.is_dir() and (source.suffix.lower() not in SUFFIXES or not source.is_file()):
            raise GreylightError(
                f"{source}: this is not a frame. Give an .exr or .png file, or a folder of them."
            )
    except OSError as error:
        raise GreylightError(f"{source}: cannot be read: {error.strerror}.") from None
    if source.is_dir():
        return _of_files(source, source, chosen)
    layout = _of_files(source, source.parent, chosen)
    if _role(source.parent.name) == "color" and "depth" not in layout.places(0):
        return _of_files(source, source.parent.parent, chosen)
    return layout
