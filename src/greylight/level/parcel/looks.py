"""The part of a parcel that an artist changes: the style, its strength and the choices.

No path crosses. A style file and chosen pictures go as their contents, and come out as files in
the cache, in folders named by their hash.
"""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any

import msgspec
import tomlkit
from msgspec import Meta, Struct

from greylight import files, limits
from greylight.errors import GreylightError
from greylight.level.building.palette import parse_tint
from greylight.level.schema import Factor, Scale, Share
from greylight.level.value import Choice, Level, Note, Tuning
from greylight.tomlfile import Color, Document

MAX_LOOK_BYTES = 512 * 2**20  # with its pictures
MAX_PICTURES = 1_024
_MAX_STYLE_CHARACTERS = 2**20
_MOST_BASES = 8
_OWN_STYLE = ""  # in place of a built-in style's name: the parcel's own style file
_BUILT_IN = Path(__file__).parents[2] / "scene" / "styles"
_SUFFIX = r"\.(png|jpe?g|webp|tiff?|tga|bmp|dds|avif)"
_FILE_NAME = re.compile(rf"_[\w .-]{{0,100}}{_SUFFIX}", re.ASCII | re.IGNORECASE)
"""The first character keeps it from being hidden, or one of Windows' devices."""


class _Texture(Struct, frozen=True):
    pictures: dict[str, bytes]  # the SHA-256 of each, by its name; none if it could not be read
    is_folder: bool
    size_m: Annotated[float, Meta(ge=0.05, le=100)] | None = None  # from a folder's recipe


class _Tuning(Struct, frozen=True, omit_defaults=True):
    scale: Scale | None = None
    color: Color | None = None
    keep_color: bool | None = None
    roughness: Share | None = None
    metallic: Share | None = None
    bump: Factor | None = None


class _Choice(Struct, frozen=True):
    target: tuple[str | None, str | None, str | None]
    prompt: Annotated[str, Meta(max_length=limits.MAX_PROMPT_CHARACTERS)] | None
    texture: Annotated[int, Meta(ge=0)] | None
    seed: Annotated[int, Meta(ge=0)] | None
    style: str | None
    tuning: _Tuning


class _Look(Struct, frozen=True):
    style: str | None
    style_text: Annotated[str, Meta(max_length=_MAX_STYLE_CHARACTERS)]
    strength: Share | None
    choices: Annotated[list[_Choice], Meta(max_length=limits.MAX_CHOICES)]
    textures: Annotated[list[_Texture], Meta(max_length=limits.MAX_CHOICES)]


def folder() -> Path:
    return files.cache_dir().resolve() / "parcels"


def pack(level: Level) -> tuple[bytes, list[bytes]]:
    """The look, and the pictures that it names. Choices for other style files are left out."""
    names: dict[str | None, str | None] = {name: name for name in (None, *_built_in())}
    text = ""
    if level.style and level.style not in names:
        text = tomlkit.dumps(_flattened(Path(level.style), 0))
        names[level.style] = names[str(Path(level.style).resolve())] = _OWN_STYLE
    kept = [choice for choice in level.choices if choice.style in names]
    paths = list(dict.fromkeys(choice.texture for choice in kept if choice.texture))
    pictures: dict[bytes, bytes] = {}
    textures = [_packed_texture(path, pictures) for path in paths]
    choices = [
        _Choice(
            c.target, c.prompt, paths.index(c.texture) if c.texture else None, c.seed,
            names[c.style], _Tuning(**vars(c.tuning)),
        )
        for c in kept
    ]  # fmt: skip
    look = _Look(names.get(level.style), text, level.strength, choices, textures)
    return msgspec.msgpack.encode(look), list(pictures.values())


def _built_in() -> set[str]:
    return {path.stem for path in _BUILT_IN.glob("*.toml")}


def _flattened(path: Path, depth: int) -> dict[str, Any]:
    """A style file's keys laid over those of the files below it, down to a built-in base."""
    try:
        own = tomllib.loads(Document.read(path).text)
    except (ValueError, RecursionError):
        raise GreylightError(f"{path}: the style is not valid TOML. Mend it.") from None
    if not isinstance(name := own.get("base"), str) or name in _built_in():
        return own
    if depth == _MOST_BASES:
        raise GreylightError(f"{path}: the bases go round in a circle.")
    base = _flattened(path.parent / own.pop("base").replace("\\", "/"), depth + 1)
    both = [key for key in own if isinstance(own[key], dict) and isinstance(base.get(key), dict)]
    return base | own | {key: base[key] | own[key] for key in both}


def _packed_texture(path: Path, pictures: dict[bytes, bytes]) -> _Texture:
    """One that cannot be read is missing for the receiver too, who then sees the same."""
    try:
        is_folder = path.is_dir()
        found = sorted(path.iterdir()) if is_folder else [path]
        contents = {
            name: files.read_bytes(file, MAX_LOOK_BYTES)
            for file in found
            if _FILE_NAME.fullmatch(name := _plain(file.name, is_folder))
            and not (is_folder and file.name.startswith("."))
        }
        recipe = path / "recipe.toml"
        has_recipe = is_folder and recipe.is_file()
        size_m = tomllib.loads(Document.read(recipe).text).get("size_m") if has_recipe else None
        hashes = {name: sha256(data).digest() for name, data in contents.items()}
        texture = {"pictures": hashes, "is_folder": is_folder, "size_m": size_m}
        packed = msgspec.convert(texture, _Texture)
    except (GreylightError, OSError, ValueError, msgspec.ValidationError):
        return _Texture({}, False)
    pictures.update((hashes[name], data) for name, data in contents.items())
    if len(pictures) > MAX_PICTURES or sum(map(len, pictures.values())) > MAX_LOOK_BYTES // 2:
        raise GreylightError(
            f"{path}: the chosen textures are too large to send or record. Keep them under "
            f"{MAX_PICTURES:,} pictures and {MAX_LOOK_BYTES // 2**21} MB in all."
        )
    return packed


def _plain(name: str, in_folder: bool) -> str:
    """The words of a map's name tell its role, so they stay."""
    name = re.sub(r"[^\w .-]", lambda odd: str(ord(odd[0])), name, flags=re.ASCII)
    name = "_" + name.removeprefix("_")[-100:]
    return name + ".png" if not in_folder and name.lower().endswith(".gif") else name


def unpack(level: Level, data: bytes, pictures: Mapping[bytes, bytes]) -> Level:
    """Raises `ValueError` for all that `pack` cannot have made, before it writes anything."""
    if len(data) > limits.MAX_TEXT_BYTES:
        raise ValueError("its look is too large")
    look, built_in = msgspec.msgpack.decode(data, type=_Look), _built_in()
    _check(look, pictures, built_in)
    styles: dict[str | None, str | None] = {name: name for name in (None, *built_in)}
    if look.style == _OWN_STYLE:
        styles[_OWN_STYLE] = str(_stored({"style.toml": look.style_text.encode()}) / "style.toml")
    textures = [_unpacked_texture(texture, pictures) for texture in look.textures]
    choices = tuple(
        Choice(
            *c.target, c.prompt, None if c.texture is None else textures[c.texture], c.seed,
            styles[c.style], Tuning(**msgspec.structs.asdict(c.tuning)),
        )
        for c in look.choices
        if c.style in styles
    )  # fmt: skip
    notes: tuple[Note, ...] = ()
    if look.style not in styles:
        text = f"This Greylight has no style {look.style!r:.60}, so the default is shown. Upgrade."
        notes = (Note("warning", text),)
    style = styles.get(look.style)
    return replace(level, style=style, strength=look.strength, choices=choices, notes=notes)


def _check(look: _Look, pictures: Mapping[bytes, bytes], built_in: set[str]) -> None:
    base = tomllib.loads(look.style_text).get("base")
    if "\r" in look.style_text or not (base is None or (type(base) is str and base in built_in)):
        raise ValueError("its style rests on one that is not built in")
    named = [pair for texture in look.textures for pair in texture.pictures.items()]
    if not all(_FILE_NAME.fullmatch(name) and hash in pictures for name, hash in named):
        raise ValueError("a texture is missing or has no plain name")
    if len(named) > 8 * MAX_PICTURES or sum(len(pictures[h]) for _, h in named) > MAX_LOOK_BYTES:
        raise ValueError("its textures are too large")
    for choice in look.choices:
        if choice.texture is not None and choice.texture >= len(look.textures):
            raise ValueError("a choice names a texture that it lacks")
        try:
            parse_tint(choice.tuning.color or "#fff", "")
        except GreylightError:
            raise ValueError("a choice's colour is out of range") from None


def _unpacked_texture(texture: _Texture, pictures: Mapping[bytes, bytes]) -> Path:
    contents = {name: pictures[hash] for name, hash in texture.pictures.items()}
    if not contents:
        return folder() / "missing-at-its-source.png"
    if not texture.is_folder:
        return _stored(contents) / next(iter(contents))
    if texture.size_m:
        contents["recipe.toml"] = f'prompt = ""\nsize_m = {texture.size_m!r}\n'.encode()
    return _stored(contents)


def _stored(contents: dict[str, bytes]) -> Path:
    """A folder in the cache that holds these files."""
    listing = sorted((name, sha256(data).digest()) for name, data in contents.items())
    place = folder() / sha256(msgspec.msgpack.encode(listing)).hexdigest()[:32]
    for name, data in contents.items():
        if not (place / name).is_file():
            files.write_bytes(place / name, data)
    return place
