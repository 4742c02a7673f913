"""The laws, tried on the user's own level."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from greylight.level.value import Entity
from greylight.scene.publish import snapshot_of
from greylight.scene.style import load_style
from greylight.scene.tour import TourStop
from greylight.verify import judging
from greylight.verify.findings import Findings
from greylight.verify.subject import Easel
from greylight.world.inputs import Input
from greylight.world.world import World

GAME_TICKS, DRAWN_EVERY = 96, 16


def _play(world: World, after_tick: Callable[[World], object]) -> list[str]:
    """One player walks, turns, shoots and uses, and another stands by. Each tick's digest."""
    world.join("ada")
    world.join("bob")
    digests = []
    for tick in range(GAME_TICKS):
        world.step({"ada": Input(forward=1, turn=0.2, fire=tick % 20 == 0, use=tick > 70)})
        after_tick(world)
        digests.append(world.digest())
    return digests


def check_game(easel: Easel, findings: Findings) -> None:
    """Laws 1, 2 and 4 in a short game, which is then saved and loaded."""
    subject, limits = easel.subject, load_style(easel.subject.worn).limits

    def draw(world: World) -> None:
        if world.tick % DRAWN_EVERY == 0:
            state, frame = snapshot_of(world), easel.draw(world, player="ada")
            classic = easel.classic(state, player="ada")
            judging.judge_kept(findings, frame, classic, limits, f"in play, tick {state.tick}")

    world = World(subject.level, seed=3)
    undrawn, drawn = _play(World(subject.level, seed=3), lambda _: None), _play(world, draw)
    findings.judge("law1.digest", sum(a != b for a, b in zip(undrawn, drawn, strict=True)), 0)

    with TemporaryDirectory() as folder:
        world.save(Path(folder) / "game.save")
        loaded = World.load(Path(folder) / "game.save", subject.level)
    with subject.easel() as fresh:
        first, again = easel.draw(world, player="ada").image, fresh.draw(loaded, player="ada").image
    judging.judge_same(findings, "law2.reload", subject.look, first, again)
    maps = judging.change_maps(first, again)
    findings.show("law2", "A reload", {"in play": first, "loaded anew": again}, *maps)


def check_lamps(easel: Easel, stops: Sequence[TourStop], findings: Findings) -> None:
    """Law 3, at the stop where the lamps matter most, against a twin with other-coloured lamps."""
    level = easel.subject.level
    if not (lamps := frozenset(lamp.id for lamp in level.of_kind("lamp"))):
        findings.skip("law3.lamps", "the level has no lamps; law3.lamp tries the test room's")
        return
    twin = replace(level, entities=tuple(map(_recoloured, level.entities)))
    with replace(easel.subject, level=twin).easel() as other:
        lit = [
            (easel.draw(s.snapshot, s.camera).image, other.draw(s.snapshot, s.camera).image)
            for s in stops
        ]
        best = max(range(len(stops)), key=lambda index: judging.apart(*lit[index]))
        state, camera = replace(stops[best].snapshot, broken=lamps), stops[best].camera
        dark = easel.draw(state, camera).image, other.draw(state, camera).image
    labels = "whole", "broken"
    judging.judge_no_trace(findings, "law3.lamps", "The level's lamps", labels, lit[best], dark)


def _recoloured(entity: Entity) -> Entity:
    """With all its power in its weakest channel. The level's exposure goes by the sum."""
    if entity.kind != "lamp" or not (light := entity.light):
        return entity
    weakest = min(range(3), key=light.color.__getitem__)
    red, green, blue = (sum(light.color) * (channel == weakest) for channel in range(3))
    return replace(entity, light=replace(light, color=(red, green, blue)))
