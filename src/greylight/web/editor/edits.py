"""What a page's edit may do to the draft, and what it brings with it."""

from collections.abc import Callable, Sequence

from greylight.errors import GreylightError, suggest
from greylight.level.drafting import adopting, following
from greylight.level.drafting.text import Data, Text
from greylight.level.value import Entity
from greylight.scene.style import built_in_styles
from greylight.web.editor.protocol import Change
from greylight.web.editor.workshop import Made

_NAMING = ("source", "style", "dress", "splats")


def apply(
    text: Text, changes: Sequence[Change], imported: Sequence[Entity], made: Callable[[], Made]
) -> list[str]:
    """`made` builds the draft as it was before. Returns what there is to tell."""
    before = text.data
    said = following.apply(text, changes, imported)
    if any(change.path[0] in _NAMING for change in changes):
        _check_files(before, text.data)
    if text.data.get("format") != before.get("format"):
        raise GreylightError("The file's format is not for editing.")
    if adopting.has_lights(text.data) and not adopting.has_lights(before):
        was = made()
        given, is_yard = was.trial.built.level, not was.level.files
        if not (is_yard or given.sun or given.of_kind("lamp")):
            said += adopting.keep_lights(text, was.level)
    is_first = adopting.has_own(text.data, "spawn") and not adopting.has_own(before, "spawn")
    if is_first and any(spawn.placed for spawn in made().level.of_kind("spawn")):
        said.append("Players now start at this spawn, in place of the one that was guessed.")
    return said


def _check_files(before: Data, after: Data) -> None:
    """A page can point the host at no file but those that the level names, in the same role."""
    styles = built_in_styles()
    for key, name in sorted(_files(after) - _files(before) - {("style", s) for s in styles}):
        mend = f" {suggest(name, styles)}" if key == "style" else ""
        raise GreylightError(
            f"The editor cannot name a new file as a `{key}`: write that in the level file.{mend}"
        )


def _files(data: Data) -> set[tuple[str, str]]:
    return {
        (key, name)
        for table in (
            data,
            *following.tables_of(data, "dress"),
            *following.tables_of(data, "splats"),
        )
        for key in ("source", "style", "texture", "file", "collider")
        if isinstance(name := table.get(key), str)
    }
