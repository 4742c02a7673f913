"""The level file's keys. docs/levels.md explains each; format 1 is read forever."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from greylight.level.value import Game
from greylight.limits import (
    MAX_CHOICES,
    MAX_CLOUDS,
    MAX_COORDINATE_M,
    MAX_EFFECTS,
    MAX_ENTITIES,
    MAX_HOLE_M,
    MAX_NOTICE_CHARACTERS,
    MAX_PROMPT_CHARACTERS,
    MAX_ROOMS,
)
from greylight.tomlfile import Color

FORMAT = 1
LIFT_M_S = 0.1, 8  # the least and the most
MAX_TARGETS = 256  # of one switch or trigger

Metres = Annotated[float, Meta(ge=-MAX_COORDINATE_M, le=MAX_COORDINATE_M)]
Length = Annotated[float, Meta(ge=0.001, le=MAX_COORDINATE_M)]
Degrees = Annotated[float, Meta(ge=-3600, le=3600)]
Factor = Annotated[float, Meta(ge=0, le=4)]
Scale = Annotated[float, Meta(ge=0.05, le=20)]
Share = Annotated[float, Meta(ge=0, le=1)]
Brightness = Annotated[float, Meta(ge=0, le=1e6)]
Name = Annotated[str, Meta(min_length=1, max_length=200)]
Text = Annotated[str, Meta(min_length=1)]
Amount = Annotated[int, Meta(ge=0, le=1_000_000)]
Some = Annotated[int, Meta(ge=1, le=1_000_000)]
Speed = Annotated[float, Meta(ge=LIFT_M_S[0], le=LIFT_M_S[1])]
Message = Annotated[str, Meta(max_length=MAX_NOTICE_CHARACTERS)]
Targets = Name | Annotated[tuple[Name, ...], Meta(max_length=MAX_TARGETS)]
Point = tuple[Metres, Metres, Metres]
PlanPoint = tuple[Metres, Metres]  # x, z
# Not tuple[Length, Length, Length]: msgspec 0.23 corrupts memory on a bounded number | fixed tuple.
Size = Length | Annotated[tuple[Length, ...], Meta(min_length=3, max_length=3)]


class MaterialSpec(Struct, frozen=True):
    color: Color = (0.5, 0.5, 0.5)
    roughness: Share = 1.0
    metallic: Share = 0.0
    bump: Share = 0.0
    emissive: Color | None = None
    glow: Brightness | None = None
    alpha: Share = 1.0
    surface_class: str | None = field(default=None, name="class")


class RoomSpec(Struct, frozen=True):
    """What a room leaves out comes from the room around it, or else from the defaults."""

    outline: Annotated[tuple[PlanPoint, ...], Meta(min_length=3, max_length=4096)]
    name: Name | None = None
    floor: Metres | None = None
    ceiling: Metres | None = None
    sky: bool | None = None
    color: Color | None = None
    wall_material: str | None = None
    floor_material: str | None = None
    ceiling_material: str | None = None
    steps: Annotated[int, Meta(ge=1, le=256)] | None = None
    rise_to: Metres | None = None
    direction: PlanPoint | None = None


class SunSpec(Struct, frozen=True):
    direction: Point = (0.45, -0.8, 0.35)  # high, and along no axis, so that all walls differ
    color: Color = (1.0, 0.95, 0.86)
    intensity: Brightness = 3.0


class SkySpec(Struct, frozen=True):
    zenith: Color = (0.25, 0.42, 0.8)
    horizon: Color = (0.6, 0.68, 0.78)


class _Thing(Struct, frozen=True, kw_only=True, tag_field="kind"):
    name: Name | None = None
    yaw: Degrees = 0.0
    protected: bool | None = None

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)


class SpawnSpec(_Thing, frozen=True, kw_only=True, tag="spawn"):
    at: Point
    toward: Annotated[tuple[Metres, ...], Meta(min_length=2, max_length=3)] | None = None


class LampSpec(_Thing, frozen=True, kw_only=True, tag="lamp"):
    at: Point
    color: Color = (1.0, 1.0, 1.0)
    intensity: Brightness = 20.0
    direction: Point | None = None
    cone: Annotated[float, Meta(ge=1, le=180)] | None = None
    offset: Point = (0.0, 0.0, 0.0)
    glow: Brightness | None = None
    shape: Literal["bulb", "box", "sphere", "cylinder", "none"] | None = None
    text: Name | None = None
    vertical: bool = False
    size: Size | None = None
    pitch: Degrees = 0.0
    roll: Degrees = 0.0


class DoorSpec(_Thing, frozen=True, kw_only=True, tag="door"):
    at: Point
    size: Size = (1.2, 2.4, 0.2)
    slide: Point = (0.0, 1.0, 0.0)
    material: str | None = None
    color: Color | None = None
    key: Name | None = None


class LiftSpec(_Thing, frozen=True, kw_only=True, tag="lift"):
    at: Point
    end: Point = field(name="to")
    size: Size = (2.0, 0.2, 2.0)
    speed: Speed = 2.0
    material: str | None = None
    color: Color | None = None


class WallSpec(_Thing, frozen=True, kw_only=True, tag="wall"):
    at: Point
    size: Size
    health: Some = 100
    material: str | None = None
    color: Color | None = None


class PropSpec(_Thing, frozen=True, kw_only=True, tag="prop"):
    at: Point | None = None
    shape: Literal["box", "cylinder", "sphere", "wedge"] | None = None
    size: Size | None = None
    pitch: Degrees = 0.0
    roll: Degrees = 0.0
    material: str | None = None
    color: Color | None = None
    solid: bool = True
    repeat: Annotated[int, Meta(ge=1, le=1024)] = 1
    step: Point | None = None
    start: Point | None = field(default=None, name="from")
    end: Point | None = field(default=None, name="to")
    sag: Metres = 0.0
    health: Amount = 0


class KeySpec(_Thing, frozen=True, kw_only=True, tag="key"):
    at: Point
    color: Color = "#ffc832"


class HealthSpec(_Thing, frozen=True, kw_only=True, tag="health"):
    at: Point
    amount: Some = 40


class AmmoSpec(_Thing, frozen=True, kw_only=True, tag="ammo"):
    at: Point
    amount: Some = 40


class _Signal(_Thing, frozen=True, kw_only=True):
    at: Point
    target: Targets = ()
    message: Message = ""
    once: bool = False


class SwitchSpec(_Signal, frozen=True, kw_only=True, tag="switch"):
    color: Color = "#ff5a1f"


class TriggerSpec(_Signal, frozen=True, kw_only=True, tag="trigger"):
    size: Size = 2.0
    damage: Amount = 0


class GoalSpec(_Thing, frozen=True, kw_only=True, tag="goal"):
    at: Point
    size: Size = (1.6, 2.0, 1.6)
    key: Name | None = None
    color: Color = "#3dff9a"


EntitySpec = (
    SpawnSpec | LampSpec | DoorSpec | LiftSpec | WallSpec | PropSpec | KeySpec | HealthSpec
    | AmmoSpec | SwitchSpec | TriggerSpec | GoalSpec
)  # fmt: skip


class AmendSpec(Struct, frozen=True):
    """Changes to one of the source's entities."""

    key: Annotated[str, Meta(max_length=200)] | None = None  # "" takes its lock off
    target: Targets | None = None
    message: Message | None = None
    once: bool | None = None
    speed: Speed | None = None
    health: Amount | None = None
    offset: Point | None = None


class GameSpec(Struct, frozen=True):
    health: Some = Game.health
    damage: Amount = Game.damage
    ammo: Amount | None = Game.ammo
    max_ammo: Some = Game.max_ammo
    score: Amount = Game.score


class DressSpec(Struct, frozen=True):
    node: Text | None = field(default=None, name="object")
    material: Text | None = None
    surface_class: str | None = field(default=None, name="class")
    prompt: Annotated[str, Meta(min_length=1, max_length=MAX_PROMPT_CHARACTERS)] | None = None
    texture: Text | None = None
    seed: Annotated[int, Meta(ge=0)] | None = None
    style: Text | None = None
    locked: bool | None = None
    scale: Scale | None = None
    color: Color | None = None
    keep_color: bool | None = None
    roughness: Share | None = None
    metallic: Share | None = None
    bump: Factor | None = None


class EffectSpec(Struct, frozen=True):
    kind: Literal["dissolve", "carve", "tint", "sway"]
    amount: Annotated[float, Meta(ge=0, le=100)] = 1.0
    at: Point | None = None
    radius: Length | None = None
    color: Color | None = None
    period: Annotated[float, Meta(ge=0.05, le=1e6)] | None = None
    when: Name | None = None


class SplatsSpec(Struct, frozen=True):
    file: Text
    name: Name | None = None
    at: Point = (0.0, 0.0, 0.0)
    yaw: Degrees = 0.0
    pitch: Degrees = 0.0
    roll: Degrees = 0.0
    scale: Annotated[float, Meta(gt=0)] | None = None
    up: Literal["x", "y", "z", "-x", "-y", "-z"] | None = None
    solid: bool = True
    collider: Text | None = None
    blast: Annotated[float, Meta(ge=0, le=MAX_HOLE_M)] = 0.0
    effect: Annotated[tuple[EffectSpec, ...], Meta(max_length=MAX_EFFECTS)] = ()


class LevelSpec(Struct, frozen=True):
    format: Annotated[int, Meta(ge=1)] = FORMAT
    style: Text | None = None
    strength: Share | None = None
    seed: Annotated[int, Meta(ge=0)] = 0
    source: Text | None = None
    scale: Annotated[float, Meta(gt=0)] | None = None
    up: str | None = None
    map: str | None = None
    omit: Annotated[tuple[Text, ...], Meta(max_length=MAX_ENTITIES)] = ()
    amend: dict[str, AmendSpec] = {}
    sun: SunSpec | None = None
    sky: SkySpec | None = None
    game: GameSpec = GameSpec()
    material: dict[str, MaterialSpec] = {}
    room: Annotated[tuple[RoomSpec, ...], Meta(max_length=MAX_ROOMS)] = ()
    entity: Annotated[tuple[EntitySpec, ...], Meta(max_length=MAX_ENTITIES)] = ()
    dress: Annotated[tuple[DressSpec, ...], Meta(max_length=MAX_CHOICES)] = ()
    splats: Annotated[tuple[SplatsSpec, ...], Meta(max_length=MAX_CLOUDS)] = ()
