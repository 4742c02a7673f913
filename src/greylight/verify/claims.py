"""Every check that there is: its name in `report.json`, and what passing it means."""

from typing import NamedTuple


class Claim(NamedTuple):
    text: str
    unit: str
    at_least: bool = False  # the limit is a floor, and not a ceiling


GROUPS = {  # by the part of a name before its dot
    "look": "The look",
    "law1": "1. Truth flows one way",
    "law2": "2. Appearance belongs to the world",
    "law3": "3. The picture never contradicts the state",
    "law4": "4. Artists set the limits",
    "law5": "5. It switches off clean",
    "picture": "The picture",
    "reference": "Against a path trace",
    "cost": "Time and memory",
    "baseline": "Against the baseline",
}

CLAIMS = {
    "look.drawn": Claim("Nothing falls back from the look and weights asked for", "fallbacks"),
    "look.light": Claim("Your light weights agree with ours in the test room", "dB", True),
    "law1.digest": Claim("A game has the same digests whether it is drawn or not", "ticks"),
    "law2.revisit": Claim("Each view is the same on the way back", "pixels"),
    "law2.reload": Claim("A saved game looks the same in a new renderer", "pixels"),
    "law2.later": Claim("The test room is the same ten hours later", "pixels"),
    "law2.live": Claim("Live drawing of the test room settles to the same picture", "pixels"),
    "law3.lamps": Claim("The level's lamps give no light once broken", "%"),
    "law3.lamp": Claim("A broken lamp lights nothing in the test room", "%"),
    "law3.door": Claim("A shut door keeps light out of the test room's vault", "%"),
    "law3.gone": Claim("A crate that is gone leaves no trace in the test room", "%"),
    "law3.mark": Claim("A bullet mark stays dark on the test room's wall", "%"),
    "law4.protected": Claim("Protected objects keep their classic pixels", "pixels"),
    "law4.hud": Claim("The HUD keeps its classic pixels", "pixels"),
    "law4.style": Claim("The style's own limits hold along the path", "pixels"),
    "law4.limits": Claim("Strict limits, added to the style, hold in the test room", "pixels"),
    "law4.classic": Claim("Classic ignores the style", "pixels"),
    "law5.classic": Claim("Classic is the same before and after another look", "pixels"),
    "law5.no_model": Claim("Classic loads no model", "models"),
    "law5.fallback": Claim("Missing and broken weights give classic and one message", "faults"),
    "picture.structure": Claim("The G-buffer's outlines are sharp and in place", "%", True),
    "picture.invented": Claim("Few strong edges lack a cause in the scene", "%"),
    "picture.flicker": Claim("Points keep their colour from frame to frame", "levels"),
    "reference.psnr": Claim("PSNR, in clay", "dB", True),
    "reference.ssim": Claim("SSIM, in clay", "", True),
    "reference.flip": Claim("Mean FLIP error, in clay", ""),
    "cost.frame_time": Claim("The median frame is within the budget", "ms"),
    "cost.memory": Claim("The process is within its memory", "MB"),
    "cost.memory_growth": Claim("Memory does not grow on a path already seen", "MB"),
    "baseline.picture": Claim("The baseline's views are as they were", "dB", True),
    "baseline.structure": Claim("Structure is no worse", "%", True),
    "baseline.invented": Claim("No more edges lack a cause", "%"),
    "baseline.flicker": Claim("Flicker is no worse", "levels"),
    "baseline.psnr": Claim("PSNR against the path trace is no worse", "dB", True),
    "baseline.ssim": Claim("SSIM against the path trace is no worse", "", True),
    "baseline.flip": Claim("FLIP against the path trace is no worse", ""),
    "baseline.frame_time": Claim("Frames are not much slower", "×"),
    "baseline.memory": Claim("Memory is not much greater", "MB"),
}


def group_of(name: str) -> str:
    return name.partition(".")[0]
