"""What a style or a choice asks of a level that will have no effect, and is likely a mistake."""

from collections.abc import Iterator

from greylight.errors import GreylightError, suggest
from greylight.level.choices import is_style_file
from greylight.level.value import Level
from greylight.looks.wardrobe import Worn
from greylight.materials.prompt import parse_prompt
from greylight.scene.mesh import SceneMesh
from greylight.scene.style import Style, built_in_styles


def doubts(level: Level, mesh: SceneMesh, style: Style, outfit: list[Worn]) -> Iterator[str]:
    known = built_in_styles()
    for name in dict.fromkeys(choice.style for choice in level.choices):
        if name and name not in known and not is_style_file(name):
            yield f"Choices are made for {name!r}, which is no style. {suggest(name, known)}"

    for prompt in dict.fromkeys(worn.prompt for worn in outfit if worn.prompt):
        try:
            if ignored := parse_prompt(prompt).warning:
                yield f"In {prompt!r}: {ignored}"
        except GreylightError:
            continue  # told when it is to be made

    names = {entity.name for entity in level.entities} | {node.name for node in level.nodes}
    for name in style.limits.protected:
        if name not in names:
            yield f"The style protects {name!r}, which {level.name} lacks. {suggest(name, names)}"

    for worn, surface in zip(outfit, mesh.surfaces, strict=True):
        is_limited = worn.protected or worn.surface_class in style.limits.by_class
        if is_limited and surface.see_through:
            yield (
                f"{worn.node} can be seen through, so its pixels take the protection and limits "
                "of what is behind it."
            )
            break
