"""What `greylight info` says was read, guessed and skipped in a map."""

from collections import Counter

from greylight.level.doom.finishes import Finishes
from greylight.level.doom.pictures import Pictures
from greylight.level.doom.site import Site
from greylight.level.doom.specials import purpose_of
from greylight.level.doom.things import Things, key_name
from greylight.level.importing.builder import LevelBuilder
from greylight.wording import counted

_LISTED_MAPS = 40  # all of Doom's or of Doom II's
_EMPTY_SCRIPT_BYTES = 16


def note_other_maps(builder: LevelBuilder, maps: list[str]) -> None:
    if others := maps[1:]:
        listed = ", ".join(others[:_LISTED_MAPS]) + (", ..." if others[_LISTED_MAPS:] else ".")
        text = f"Took {maps[0]}, the first of {len(maps):,} maps. --map chooses another: {listed}"
        builder.note("guessed", text)


def add_notes(
    builder: LevelBuilder, site: Site, things: Things, finishes: Finishes, pictures: Pictures
) -> None:
    doom, movers = site.doom, site.movers
    builder.note(
        "read",
        f"{doom.source.name}, in {doom.format} format: {counted(len(doom.sectors), 'sector')} and "
        f"{counted(len(doom.lines), 'line')}. A unit is {site.unit_m:g} m across and "
        f"{site.rise_m:g} m up.",
    )
    if lacking := sum(not found for found in finishes.pictured.values()):
        text = f"{lacking} of its {counted(len(finishes.pictured), 'texture')}"
        builder.note("guessed", f"The WAD does not hold {text}, which get colours by their names.")
    if pictures.unread:
        text = f"{counted(len(pictures.unread), 'texture')}, such as {next(iter(pictures.unread))}"
        builder.note("warning", f"Could not read {text}: damaged, or over the limits.")
    if site.plan.mended:
        text = f"Closed {counted(site.plan.mended, 'gap')} in the walls of unclosed sectors."
        builder.note("guessed", text)
    needed = {key_name(action.key) for action in movers.actions.values() if action.key}
    for key in sorted(needed - things.keys):
        builder.note("guessed", f"The map has no {key}, so its doors are not locked.")
    if things.skipped:
        found = ", ".join(counted(count, noun) for noun, count in sorted(things.skipped.items()))
        builder.note("skipped", f"{found}.")
    idle = Counter(
        purpose_of(doom, line)
        for number, line in enumerate(doom.lines)
        if line.special and number not in movers.actions
    )
    if idle:
        found = ", ".join(f"{purpose} ({count:,})" for purpose, count in idle.most_common())
        builder.note("skipped", f"Lines that {found}.")
    if idle["teleport"]:
        builder.note("warning", "Teleporters do nothing here, so parts of the map may be cut off.")
    if movers.overruled:
        text = f"The further trips of {counted(len(movers.overruled), 'floor')}: each makes one."
        builder.note("skipped", text)
    if len(doom.source.lumps.get("BEHAVIOR", b"")) > _EMPTY_SCRIPT_BYTES:
        builder.note("skipped", "Its scripts.")
