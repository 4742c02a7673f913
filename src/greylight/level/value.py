"""The `Level` value: all that a level is before anyone plays it. Plain, immutable data."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.splats.value import Splats

SURFACE_CLASSES = (
    "none", "floor", "wall", "ceiling", "stair", "trim", "prop", "door", "lamp", "key", "player",
    "metal", "glass", "skin",
)  # fmt: skip
"""What a surface is. The index is the value in the G-buffer, so add only at the end."""

METAL_ABOVE = 0.5  # of `metallic`. Unity and others write exactly this for a material left alone


@dataclass(frozen=True, eq=False)
class Texture:
    pixels: Array  # (H, W, 4) uint8, sRGB with straight alpha; uv (0, 0) is the top left
    repeat: bool = True  # else clamped at the edges
    name: str = ""  # of its image, without folder or extension


@dataclass(frozen=True, eq=False)
class Material:
    """A metal-roughness material. Colours are linear. Every surface has two sides."""

    name: str = "default"
    color: Vec3 = (0.5, 0.5, 0.5)
    roughness: float = 1.0
    metallic: float = 0.0
    bump: float = 0.0  # slope of world-space noise on the normal; 0 is flat, 0.3 is rough stone
    emissive: Vec3 = (0.0, 0.0, 0.0)  # radiance, in candela per square metre
    alpha: float = 1.0
    alpha_mode: Literal["opaque", "mask", "blend"] = "opaque"
    alpha_cutoff: float = 0.5
    color_texture: Texture | None = None  # multiplies colour and alpha
    emissive_texture: Texture | None = None  # multiplies emissive


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles of one material, in their own space. Many nodes may show one mesh."""

    positions: Array  # (V, 3) float64, all finite
    triangles: Array  # (T, 3) int32, counter-clockwise from the front
    material: Material = field(default_factory=Material)
    normals: Array | None = None  # (V, 3) float32; None shades each triangle flat
    uvs: Array | None = None  # (V, 2) float32, any texture transform already applied
    colors: Array | None = None  # (V, 4) float32 linear RGBA, multiplying the material's
    name: str = ""


@dataclass(frozen=True, eq=False)
class Node:
    """One mesh placed in the world."""

    name: str  # unique in the level and stable across loads: the surface's lasting identity
    id: int  # its value in `frame.ids`, from 1; an entity's nodes share the entity's id
    mesh: Mesh
    transform: Array = field(default_factory=lambda: np.eye(4)[:3])  # (3, 4) float64, to world
    surface_class: str = "none"  # "none" leaves it to its names and shape
    visible: bool = True  # a collider is solid and not visible
    solid: bool = True  # stops players and shots
    fixture: bool = False  # a lamp's body: glows while the lamp is whole, and casts no shadow

    @property
    def opaque(self) -> bool:
        """Light passes through glass and invisible colliders, and stops at what is only drawn."""
        return self.visible and not self.fixture and self.mesh.material.alpha_mode != "blend"

    @property
    def world_positions(self) -> Array:
        """(V, 3) float64. Written out, because `@` rounds differently on different CPUs."""
        p, m = self.mesh.positions, self.transform
        return p[:, 0:1] * m[:, 0] + p[:, 1:2] * m[:, 1] + p[:, 2:3] * m[:, 2] + m[:, 3]


@dataclass(frozen=True)
class Light:
    """What a lamp gives: a point light, or a spot where it has a direction."""

    position: Vec3
    color: Vec3 = (1.0, 1.0, 1.0)
    intensity: float = 20.0  # candela, multiplying the colour
    direction: Vec3 | None = None  # unit
    cos_inner: float = 1.0  # full inside this cone; between the cones glTF's squared ramp
    cos_outer: float = 0.0


@dataclass(frozen=True)
class Entity:
    """A named thing that the rules know. Its shape is the nodes that share its id."""

    name: str
    kind: str  # spawn, lamp, door, lift, switch, prop, wall, key, health, ammo, trigger, goal
    id: int
    at: Vec3  # the centre; a spawn's feet
    size: Vec3 = (0.0, 0.0, 0.0)  # of its world-aligned bounds, which for a lamp take the hit
    yaw: float = 0.0  # degrees to the right of -Z, seen from above
    light: Light | None = None  # lamps
    slide: Vec3 = (0.0, 0.0, 0.0)  # doors, lifts and switches: metres moved when fully open
    protected: bool = False  # keeps its classic pixels in every look
    placed: bool = False  # put there by Greylight, not by the file
    health: int = 0  # props and walls: the damage that breaks it; 0 never breaks
    amount: int = 0  # what a pickup gives, or the damage a second inside a trigger
    key: str | None = None  # doors and goals: the name of the key that it needs
    targets: tuple[str, ...] = ()  # switches and triggers: the names of what it sets off
    message: str = ""  # switches and triggers: shown to the player who sets it off
    once: bool = False  # switches and triggers: it works one time in a round
    speed: float = 0.0  # lifts: metres a second
    color: Vec3 | None = None  # keys: linear, for the HUD

    @property
    def slides(self) -> bool:
        """Whether `Snapshot.openness` may name it."""
        return self.kind in ("door", "lift", "switch")

    @property
    def can_be_set_off(self) -> bool:
        """Whether a switch or a trigger may name it."""
        return self.health > 0 or self.kind in ("door", "lift", "lamp")

    @property
    def vanishes(self) -> bool:
        """Whether `Snapshot.gone` may name it."""
        return self.health > 0 or self.kind in ("key", "health", "ammo")

    @property
    def changes(self) -> bool:
        """Whether a snapshot can show it other than at rest."""
        return self.slides or self.vanishes or self.kind == "lamp"


@dataclass(frozen=True)
class Effect:
    """A built-in splat program. It changes the picture, and never the collision."""

    kind: Literal["dissolve", "carve", "tint", "sway"]
    amount: float = 1.0
    at: Vec3 | None = None  # the middle of the sphere that it works in; None is everywhere
    radius_m: float = 0.0
    color: Vec3 | None = None  # linear
    period_s: float = 0.0
    when: int = 0  # the id of an entity whose change multiplies the amount


@dataclass(frozen=True, eq=False)
class Cloud:
    """Gaussian splats in the world. If they are solid, an unseen node has the same id."""

    name: str
    id: int
    splats: Splats
    blast_m: float = 0.0  # the radius of the hole that a shot carves
    effects: tuple[Effect, ...] = ()


@dataclass(frozen=True)
class Game:
    """The numbers of the built-in game."""

    health: int = 100
    damage: int = 20  # of one shot
    ammo: int | None = None  # at each spawn. None counts it only in a level with ammo pickups
    max_ammo: int = 200
    score: int = 10  # that wins a round; 0 leaves winning to goals and rules


@dataclass(frozen=True)
class Sun:
    direction: Vec3  # unit, the way the light travels
    color: Vec3 = (1.0, 0.95, 0.86)
    intensity: float = 3.0  # lux on a surface that faces it, multiplying the colour


@dataclass(frozen=True)
class Sky:
    """Radiance by direction: linear in height from horizon to zenith, the horizon's below."""

    zenith: Vec3 = (0.0, 0.0, 0.0)
    horizon: Vec3 = (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Tuning:
    """Changes to a chosen material. They mean what a style's surface keys of these names do."""

    scale: float | None = None
    color: str | tuple[float, ...] | None = None
    keep_color: bool | None = None
    roughness: float | None = None
    metallic: float | None = None
    bump: float | None = None


@dataclass(frozen=True)
class Choice:
    """An artist's say about surfaces that match all of `node`, `material` and `surface_class`."""

    node: str | None = None
    material: str | None = None
    surface_class: str | None = None
    prompt: str | None = None  # in place of the style's
    texture: Path | None = None  # the artist's own picture or folder of maps, in place of either
    seed: int | None = None
    style: str | None = None  # it holds only in this style; None locks it, for every style
    tuning: Tuning = Tuning()  # of its prompt or texture

    @property
    def target(self) -> tuple[str | None, str | None, str | None]:
        return self.node, self.material, self.surface_class


@dataclass(frozen=True)
class Note:
    """Something that loading wants the designer to know."""

    kind: Literal["read", "guessed", "skipped", "warning"]
    text: str


@dataclass(frozen=True, eq=False)
class Level:
    name: str
    nodes: tuple[Node, ...]
    entities: tuple[Entity, ...] = ()
    sun: Sun | None = None
    sky: Sky = Sky()
    style: str | None = None  # a built-in style's name, or a style file's absolute path
    seed: int = 0
    strength: float | None = None  # in place of the style's
    choices: tuple[Choice, ...] = ()  # where two match, the later wins
    notes: tuple[Note, ...] = ()
    files: tuple[Path, ...] = ()  # every file that it was read from, the main one first
    game: Game = Game()
    clouds: tuple[Cloud, ...] = ()

    @cached_property
    def _shown(self) -> tuple[Array, Array]:
        return merged([node for node in self.nodes if node.visible and not node.fixture])

    @property
    def vertices(self) -> Array:
        """(V, 3) float64: all that the file shows, in world space, with doors shut."""
        return self._shown[0]

    @property
    def triangles(self) -> Array:
        """(T, 3) int32, into `vertices`."""
        return self._shown[1]

    @property
    def warnings(self) -> list[str]:
        return [note.text for note in self.notes if note.kind == "warning"]

    @property
    def next_id(self) -> int:
        groups = self.nodes, self.entities, self.clouds
        return 1 + max([0, *(one.id for group in groups for one in group)])

    def of_kind(self, kind: str) -> list[Entity]:
        return [entity for entity in self.entities if entity.kind == kind]


def is_mirrored(transform: Array) -> bool:
    """Whether a (3, 4) transform turns the winding of triangles over."""
    (a, b, c), (d, e, f), (g, h, i) = transform[:, :3].tolist()
    return bool(a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g) < 0)


def merged(nodes: list[Node]) -> tuple[Array, Array]:
    """The nodes as one read-only mesh in world space: (V, 3) positions and (T, 3) triangles."""
    positions, triangles, start = [np.zeros((0, 3))], [np.zeros((0, 3), np.int32)], 0
    for node in nodes:
        positions.append(node.world_positions)
        own = node.mesh.triangles
        triangles.append((own[:, ::-1] if is_mirrored(node.transform) else own) + start)
        start += len(node.mesh.positions)
    result = np.concatenate(positions), np.concatenate(triangles).astype(np.int32)
    for array in result:
        array.setflags(write=False)
    return result
