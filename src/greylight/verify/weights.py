"""A user's own light weights, which may run, keep every law, and still light a room wrongly."""

from dataclasses import replace

from greylight.metrics.psnr import PERFECT_DB, tone_mapped_psnr
from greylight.scene.snapshot import Snapshot
from greylight.verify import judging
from greylight.verify.findings import Findings
from greylight.verify.room import IN_HALL, in_room
from greylight.verify.subject import Subject

LEAST_DB = 30.0  # the hints with no network give 46; no bounce gives 18, and four times as much 16


def check_light(subject: Subject, findings: Findings) -> None:
    """The shipped weights stand in for a path trace, which would need an extra."""
    if subject.look != "neural" or not (
        subject.models and (subject.models / "light.onnx").exists()
    ):
        findings.skip("look.light", "no light.onnx from --models is in use")
        return
    room, frames = in_room(subject), {}
    room = replace(room, level=replace(room.level, strength=None), style="clay", options={})
    for label, models in (("shipped", None), ("yours", subject.models)):
        with replace(room, models=models).easel() as easel:
            frames[label] = easel.draw(Snapshot(), IN_HALL)
    decibels = tone_mapped_psnr(frames["yours"].radiance, frames["shipped"].radiance)
    findings.judge("look.light", min(decibels, PERFECT_DB), LEAST_DB)
    pair = {label: frame.image for label, frame in frames.items()}
    difference = judging.difference_map("Difference", *pair.values())
    findings.show("look", "Your light weights", pair, difference)
