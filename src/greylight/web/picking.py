"""What the art panel says of the surface that was clicked."""

from typing import TYPE_CHECKING

from greylight.level.value import SURFACE_CLASSES, Level
from greylight.materials.prompt import parse_prompt
from greylight.scene.frame import Frame
from greylight.web import protocol
from greylight.web.edits import Editor
from greylight.web.outline import Marked

if TYPE_CHECKING:
    from greylight.looks.wardrobe import Worn


def marked(editor: Editor, level: Level) -> Marked:
    worn, ids = editor.worn, {editor.worn.id}
    if editor.scope == "alike" and not worn.protected:
        ids |= {node.id for node in level.nodes if node.mesh.material.name == worn.material}
    return Marked(tuple(ids), SURFACE_CLASSES.index(worn.surface_class))


def why_unpicked(level: Level, frame: Frame, x: int, y: int) -> str | None:
    if any(cloud.id == frame.ids[y, x] for cloud in level.clouds):
        return "Those are splats. They keep their captured look, and take no style or material."
    return None


def why_fixed(worn: "Worn", level: Level) -> str | None:
    if worn.protected:
        return "It is protected, so it keeps its classic pixels."
    node = next((node for node in level.nodes if node.name == worn.node), None)
    if node is None or node.mesh.material.alpha_mode != "opaque":
        return "It can be seen through, so it keeps its own material."
    return None


def picked(editor: Editor, level: Level) -> protocol.Picked:
    worn, last = editor.worn, editor.in_force[-1:]
    return protocol.Picked(
        node=worn.node,
        material=worn.material,
        surface_class=worn.surface_class,
        prompt=worn.prompt,
        ignored=parse_prompt(worn.prompt, kind_needed=False).warning if worn.prompt else None,
        texture=worn.texture.name if worn.texture else None,
        seed=worn.seed,
        locked=worn.locked,
        chosen_for=None if not last else "object" if last[0].node else "alike",
        fixed=why_fixed(worn, level),
    )
