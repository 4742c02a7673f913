"""Finds a model's files, in a folder or on the hub. Only safetensors and settings are fetched."""

import hashlib
import json
import re
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import structs

from greylight.errors import GreylightError
from greylight.files import read_bytes, reading
from greylight.limits import MAX_TEXT_BYTES
from greylight.pretrained.settings import Control, Lora, Weights

INDEX, CONFIG, CARD = "model_index.json", "config.json", "README.md"
NETWORKS = ("unet", "vae", "text_encoder", "text_encoder_2", "safety_checker", "image_encoder")
LIBRARIES = ("diffusers", "transformers", "stable_diffusion")  # any other would be its own code
STEMS = ("diffusion_pytorch_model", "model")
VARIANTS = (None, "fp16")  # many models are published only in half precision
_HUB_NAME = re.compile(r"(?P<repo>\w[\w.-]*/\w[\w.-]*)(/(?P<file>\w[^*?\[]*\.safetensors))?")
_LICENCE = re.compile(r"\A---\s.*?^license:[\s-]*[\"']?([\w.+-]+).*?^---", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Found:
    weights: Weights  # as asked for, with its revision or hash and its licence
    path: Path  # a folder, or a LoRA's file
    variant: str | None = None


def find(*parts: Weights) -> dict[Weights, Found]:
    """What is on disk is taken first. What is not is downloaded to the hub's own cache."""
    sources = {part: _Source(part) for part in parts}  # so that no typo waits for gigabytes
    return {part: _found(part, source) for part, source in sources.items()}


def find_network(weights: Weights) -> Found:
    """One network in transformers' layout, with its processor's settings."""
    source = _Source(weights)
    if not (source.folder / CONFIG).is_file():
        raise GreylightError(
            f"{source.name}: there is no {CONFIG}. Give a model in transformers' layout."
        )
    source.fetch("*.json")
    variant, files = _tensor_files(source, [""])
    return Found(_recorded(weights, source, files), source.folder, variant)


def _found(weights: Weights, source: "_Source") -> Found:
    variant = None
    if isinstance(weights, Lora):
        path = _lora_file(source)
        files = [path]
    else:
        parts = _control_parts(source) if isinstance(weights, Control) else _model_parts(source)
        variant, files = _tensor_files(source, parts)
        path = source.folder
    return Found(_recorded(weights, source, files), path, variant)


def _recorded(weights: Weights, source: "_Source", files: list[Path]) -> Weights:
    return structs.replace(
        weights,
        revision=source.revision,
        sha256=None if source.repo else _digest(files),
        licence=_licence(source.folder / CARD) if source.has_card else "unstated",
    )


def read_json(path: Path) -> dict[str, Any]:
    try:
        table = json.loads(read_bytes(path, MAX_TEXT_BYTES))
    except (ValueError, RecursionError):
        table = None
    if not isinstance(table, dict):
        raise GreylightError(f"{path}: this is damaged. Save or download the model again.")
    return table


class _Source:
    """A folder on disk, or a repository whose files arrive in one as they are asked for."""

    def __init__(self, weights: Weights) -> None:
        self.name, self.repo, self.revision, self.file = weights.name, None, None, None
        path = Path(weights.name)
        with reading(path):
            is_folder, is_file = path.is_dir(), path.is_file()
        self.has_card = not is_file  # a README that lies beside a lone file may not be about it
        named = None if weights.sha256 else _HUB_NAME.fullmatch(weights.name)
        if is_folder or is_file:
            self.folder, self.file = (path, None) if is_folder else (path.parent, path.name)
        elif named and not named["repo"].endswith(".safetensors"):
            self.repo, self.file, self.revision = named["repo"], named["file"], weights.revision
            self.fetch(INDEX, CONFIG, CARD)
        else:
            raise GreylightError(
                f"{weights.name}: no such file or folder. Give a path, or OWNER/NAME on the hub."
            )
        if self.file and not isinstance(weights, Lora):
            raise GreylightError(
                f"{weights.name}: this is one file. Give a folder in diffusers' layout, as "
                "save_pretrained writes it."
            )

    def fetch(self, *patterns: str) -> None:
        if not self.repo:
            return
        from huggingface_hub import snapshot_download
        from huggingface_hub.utils import disable_progress_bars

        is_long = any(pattern.endswith(".safetensors") for pattern in patterns)
        try:
            with nullcontext() if is_long else disable_progress_bars():
                folder = snapshot_download(
                    self.repo, revision=self.revision, allow_patterns=list(patterns)
                )
        except Exception as error:  # the client raises its transport's types too
            raise GreylightError(
                f"{self.name}: no such folder, and the hub did not give it ({_cause(error)}).\n"
                "Check the name and the connection. A gated model needs `hf auth login`."
            ) from None
        self.folder = Path(str(folder))
        self.revision = self.folder.name  # the commit, to which later fetches are held


def _model_parts(source: _Source) -> list[str]:
    if not (source.folder / INDEX).is_file():
        raise GreylightError(
            f"{source.name}: there is no {INDEX}. Give Stable Diffusion in diffusers' layout."
        )
    index = read_json(source.folder / INDEX)
    parts = {name: at[0] for name, at in index.items() if isinstance(at, list) and at and at[0]}
    parts.pop("_ignore_files", None)
    for name, library in parts.items():
        if library not in LIBRARIES or (source.folder / name / f"{library}.py").exists():
            raise GreylightError(
                f"{source.name}: its {name} is code of its own, which Greylight does not run. "
                "Choose another model."
            )
    kind = str(index.get("_class_name"))
    if not kind.startswith("StableDiffusion") or "unet" not in parts:
        raise GreylightError(f"{source.name}: this is a {kind}. Give Stable Diffusion 1, 2 or XL.")
    source.fetch(*(f"{name}/*.{suffix}" for name in parts for suffix in ("json", "txt")))
    return [f"{name}/" for name in parts if name in NETWORKS]


def _control_parts(source: _Source) -> list[str]:
    config = source.folder / CONFIG
    if not config.is_file() or read_json(config).get("_class_name") != "ControlNetModel":
        raise GreylightError(f"{source.name}: this is not a ControlNet in diffusers' layout.")
    return [""]


def _tensor_files(source: _Source, parts: list[str]) -> tuple[str | None, list[Path]]:
    """One variant of every part's weights: a repository often holds several, of gigabytes each."""
    lacking = []
    for variant in VARIANTS:
        stems = [f"{stem}.{variant}" if variant else stem for stem in STEMS]
        names = [f"{stem}{shard}.safetensors" for stem in stems for shard in ("", "-*-of-?????")]
        source.fetch(*(part + name for part in parts for name in names))
        files = {
            part: sorted(file for name in names for file in source.folder.glob(part + name))
            for part in parts
        }
        lacking += [part for part in parts if not files[part]]
        if all(files.values()):
            return variant, [file for part in sorted(parts) for file in files[part]]
    raise GreylightError(
        f"{source.name}: {lacking[0] or 'it'} has no safetensors weights. Other formats can hold "
        "code, so they are not read: convert them, or choose another model."
    )


def _lora_file(source: _Source) -> Path:
    source.fetch(source.file or "*.safetensors")
    files = [source.folder / source.file] if source.file else source.folder.glob("*.safetensors")
    found = sorted(file for file in files if file.suffix == ".safetensors" and file.is_file())
    if len(found) > 1:
        raise GreylightError(
            f"{source.name}: this holds {len(found)} LoRA files. Name one, such as "
            f"{source.name}/{found[0].name}."
        )
    if not found:
        raise GreylightError(f"{source.name}: give a LoRA that is a .safetensors file.")
    return found[0]


def _digest(files: list[Path]) -> str:
    """A lone file's SHA-256, or that of several files' digests."""
    try:
        digests = [_sha256(file.resolve(), file.stat().st_mtime_ns) for file in files]
    except OSError as error:
        raise GreylightError(f"{error.filename}: cannot be read: {error.strerror}.") from None
    return digests[0] if len(files) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()


@cache
def _sha256(path: Path, _modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _licence(card: Path) -> str:
    """As the header of the model's card states it."""
    try:
        stated = _LICENCE.match(read_bytes(card, MAX_TEXT_BYTES).decode("utf-8-sig", "replace"))
    except GreylightError:
        stated = None
    return stated[1] if stated else "unstated"


def _cause(error: BaseException) -> str:
    for link in (error, error.__cause__):
        status = getattr(getattr(link, "response", None), "status_code", None)
        if status:
            return f"HTTP {status}"
    return getattr(error, "strerror", None) or type(error).__name__
