"""Which pass a layer or a file holds, by the last words of its name."""

import re
from collections.abc import Iterable, Mapping

from greylight.errors import GreylightError, suggest

# Where a frame has two of a kind, the earlier name wins.
NAMES = {
    "color": ("combined", "beauty", "finalimage", "color", "colour", "image", "rgb", "rgba"),
    "depth": ("depth", "worlddepth", "scenedepth", "zdepth", "z", "denoisingdepth"),
    "normal": ("normal", "normals", "worldnormal", "denoisingnormal"),
    "albedo": (
        "albedo", "diffcol", "diffusecolor", "basecolor", "basecolour", "denoisingalbedo",
    ),
    "motion": ("motion", "motionvectors", "motionvector", "vector", "velocity"),
    "mask": ("protected", "mask"),
    "hud": ("hud",),
    "ids": ("ids", "indexob", "objectindex", "id"),
}  # fmt: skip
# These end as one of those does, and are something else.
_OTHERS = (
    "specularcolor", "glossycolor", "transmissioncolor", "subsurfacecolor", "emissivecolor",
    "noisyimage", "hitproxymask",
)  # fmt: skip
NONE = "none"  # as a pass's name, this leaves the pass out
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+")
_KNOWN = {name: (role, rank) for role, names in NAMES.items() for rank, name in enumerate(names)}


def role_of(label: str) -> tuple[str, int] | None:
    """The pass, and how far down its names this one is.

    A folder's name speaks for files whose own says nothing, or only that they are pictures.
    """
    folder, own = label.rpartition("/")[0], _by_ending(label)
    if (not own or own[0] == "color") and (outer := _by_ending(folder)):
        return outer[0], outer[1] + len(_KNOWN)  # after any file that says so itself
    return own


def _by_ending(label: str) -> tuple[str, int] | None:
    """The longest known ending decides."""
    words = [word.lower() for word in _WORD.findall(label)]
    for start in range(len(words)):
        if (ending := "".join(words[start:])) in _OTHERS:
            return None
        if ending in _KNOWN:
            return _KNOWN[ending]
    return None


def sort_labels(labels: Iterable[str], chosen: Mapping[str, str]) -> dict[str, list[str]]:
    """The best labels for each pass: more than one is a tie. `chosen` are the user's endings."""
    ranked: dict[str, list[tuple[int, str]]] = {}
    for label in labels:
        names = label.lower(), label.lower().rpartition("/")[0]
        own = [
            role
            for role, end in chosen.items()
            if end != NONE and any(name.endswith(end.lower()) for name in names)
        ]
        found = (own[0], 0) if own else role_of(label)
        if found and (own or found[0] not in chosen):
            ranked.setdefault(found[0], []).append((found[1], label))
    return {
        role: sorted(label for rank, label in found if rank == min(found)[0])
        for role, found in ranked.items()
    }


def parse_choices(texts: Iterable[str]) -> dict[str, str]:
    """From `--pass depth=MyDepth`."""
    chosen = {}
    for text in texts:
        role, _, name = text.partition("=")
        if not name:
            raise GreylightError(f"--pass {text}: give PASS=NAME, such as depth=MyDepth.")
        if role not in NAMES:
            raise GreylightError(f"--pass {text}: there is no such pass. {suggest(role, NAMES)}")
        if name == NONE and role in ("color", "depth"):
            raise GreylightError(f"--pass {text}: the {role} pass cannot be left out.")
        chosen[role] = name
    return chosen
