"""The laws that need known answers, tried in a built-in test room that wears the user's style."""

import gc
import json
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from greylight.level.levelfile import level_from_text
from greylight.metrics import oklab
from greylight.models.network import SHIPPED, Network
from greylight.scene.camera import Camera
from greylight.scene.publish import snapshot_of
from greylight.scene.snapshot import Snapshot
from greylight.scene.style import load_style, style_name
from greylight.verify import judging
from greylight.verify.findings import Findings, Map
from greylight.verify.pictures import heat
from greylight.verify.subject import Easel, Subject
from greylight.world.inputs import Input
from greylight.world.state import TICK_S
from greylight.world.world import World

IN_HALL = Camera((1, 1.6, 3), (8, 1.2, 3))
IN_VAULT = Camera((12.7, 1.9, 4.2), (8.3, 0.4, 2.8))
IN_STORE = Camera((20.4, 1.6, 3.6), (23, 0.6, 3))
AT_WALL = Camera((4, 1.6, 5.2), (4, 1.6, 6), fov=50)

WIDTHS = 160, 480  # of the room's pictures: enough to see a mark, and no slower than is needed
MARK_SHARE = 50.0  # per cent of the wall's brightness. The real looks leave about 5
SETTLING_S = 300.0
STRICT_LIGHTNESS = 0.06
STRICT = f"""
[limits]
strength = 1
lightness = {STRICT_LIGHTNESS}
chroma = 0.03
protected_classes = ["door"]
class.floor = {{ lightness = 0.02, chroma = 0.01 }}
"""


def in_room(subject: Subject, twin: bool = False) -> Subject:
    text = Path(__file__).with_name("room.toml").read_text(encoding="utf-8")
    if twin:
        text = text.replace("#ff0000", "#00ff00").replace("[23, 0.5, 2.25]", "[23, 0.5, 3.75]")
    level = level_from_text(text, "the test room")
    level = replace(level, seed=subject.level.seed, strength=subject.level.strength)
    width = min(max(subject.size[0], WIDTHS[0]), WIDTHS[1]) // 32 * 32
    return replace(subject, level=level, size=(width, width * 9 // 16), style=subject.worn)


def check_time(subject: Subject, findings: Findings) -> None:
    """Law 2. No rain falls indoors, so nothing here may read the tick."""
    room, deadline = in_room(subject), time.monotonic() + SETTLING_S
    with room.easel() as live:
        while (frame := live.draw(Snapshot(), IN_HALL, wait=False)).settled < 1:
            if time.monotonic() > deadline:
                break
            time.sleep(0.05)
    with room.easel() as easel:
        first = easel.draw(Snapshot(), IN_HALL).image
        later = easel.draw(Snapshot(tick=round(10 * 3600 / TICK_S)), IN_HALL).image
    judging.judge_same(findings, "law2.live", room.look, first, frame.image)
    judging.judge_same(findings, "law2.later", room.look, first, later)


def check_state(subject: Subject, findings: Findings) -> None:
    """Law 3. Each thing is shown before it is taken away, so that a look could remember it."""
    with in_room(subject).easel() as red, in_room(subject, twin=True).easel() as green:
        ids = {entity.name: entity.id for entity in red.subject.level.entities}
        rest, opened = Snapshot(), Snapshot(openness=((ids["gate"], 1.0),))
        broken = Snapshot(broken=frozenset({ids["sign"]}))
        gone = Snapshot(gone=frozenset({ids["crate"]}))
        for name, title, labels, camera, states in (
            ("law3.lamp", "A lamp", ("whole", "broken"), IN_HALL, (rest, broken)),
            ("law3.door", "A door", ("open", "shut"), IN_VAULT, (opened, rest)),
            ("law3.gone", "A glowing crate", ("there", "gone"), IN_STORE, (rest, gone)),
        ):
            pairs = [(red.draw(s, camera).image, green.draw(s, camera).image) for s in states]
            judging.judge_no_trace(findings, name, title, labels, *pairs)
        _check_mark(red, findings)


def _check_mark(easel: Easel, findings: Findings) -> None:
    world = World(easel.subject.level)
    clean = easel.draw(world, AT_WALL).image
    world.join("ada", at=(4, 0, 4), toward=AT_WALL.target)
    world.step({"ada": Input(fire=True)})
    world.leave("ada")
    easel.draw(world, AT_WALL)
    for _ in range(round(10 / TICK_S)):
        world.step()
    easel.draw(world, IN_HALL)
    shot = easel.draw(world, AT_WALL).image
    y, x, reach = len(shot) // 2, shot.shape[1] // 2, max(len(shot) // 90, 1)
    before, after = (
        oklab.decoded(image[y - reach : y + reach, x - reach : x + reach]).mean()
        for image in (clean, shot)
    )
    if before < 10 * judging.FAINTEST:
        findings.skip("law3.mark", "the wall is black in this style, so no mark could show")
        return
    findings.judge("law3.mark", 100 * after / before, MARK_SHARE)
    maps = judging.change_maps(clean, shot)
    findings.show("law3", "A bullet mark", {"clean": clean, "ten seconds on": shot}, *maps)


def check_limits(subject: Subject, findings: Findings) -> None:
    """Law 4, through a player's eyes, with a key, a door and another player in view."""
    room = in_room(subject)
    world = World(room.level)
    world.join("ada")
    world.join("bob", at=(4, 0, 1.6))
    state = snapshot_of(world)
    with replace(room, style="sunlit" if room.worn == "clay" else "clay").easel() as other:
        classic = other.classic(state, player="ada")

    with room.easel() as easel:
        frame, own = easel.draw(state, player="ada"), easel.classic(state, player="ada")
    findings.judge("law4.classic", judging.differing(own.image, classic.image), 0)
    limits = load_style(room.worn).limits
    judging.judge_kept(findings, frame, classic, limits, "in the test room")
    pair = {"classic": classic.image, f"{room.look} look": frame.image}
    findings.show("law4", "Protected objects", pair, judging.kept_map(frame, classic, limits))

    with TemporaryDirectory() as folder:
        path, base = Path(folder) / "strict.toml", style_name(room.worn)
        path.write_text(f"base = {json.dumps(base, ensure_ascii=False)}{STRICT}", encoding="utf-8")
        limits = load_style(path).limits
        with replace(room, level=replace(room.level, strength=None), style=str(path)).easel() as e:
            held = e.draw(state, player="ada")
    judging.judge_kept(findings, held, classic, limits, "under strict limits")
    over = judging.over_limits(held, classic, limits)
    assert over is not None
    findings.judge("law4.limits", over.sum(), 0)
    moved = heat(oklab.moves(held.image, classic.image)[0], 2 * STRICT_LIGHTNESS)
    findings.show(
        "law4", "Strict limits", {"the style": frame.image, "with limits": held.image},
        Map(moved, "Lightness, from classic", f"{2 * STRICT_LIGHTNESS:g}"),
        judging.over_map(held, over),
    )  # fmt: skip


def check_switching_off(subject: Subject, findings: Findings) -> None:
    """Law 5. When classic is the subject, neural stands for the look that is switched off."""
    room = replace(in_room(subject), look="classic", models=None, options={})
    other = "neural" if subject.look == "classic" else subject.look
    held = _networks()
    with room.easel() as easel:
        classic = easel.classic(Snapshot(), IN_HALL).image
        findings.judge("law5.no_model", sum(one not in held for one in _networks()), 0)
        easel.draw(Snapshot(), IN_HALL, look=other)
        after = easel.classic(Snapshot(), IN_HALL).image
    findings.judge("law5.classic", judging.differing(classic, after), 0)

    faults, file = 0, "dream.onnx" if other == "dream" else "light.onnx"
    with TemporaryDirectory() as folder:
        for damaged in (False, True):
            if damaged:
                (Path(folder) / file).write_bytes((SHIPPED / file).read_bytes()[:4096])
            with replace(room, look=other, models=Path(folder)).renderer() as renderer:
                frames = [renderer.draw(Snapshot(), IN_HALL) for _ in range(2)]
            faults += any(f.look != "classic" or (f.image != classic).any() for f in frames)
            faults += sum(file in warning for warning in renderer.warnings) != 1
    findings.judge("law5.fallback", faults, 0)


def _networks() -> list[Network]:
    return [one for one in gc.get_referrers(Network) if type(one) is Network]


CHECKS = check_time, check_state, check_limits, check_switching_off
