"""One frame of recorded play, without its picture."""

from dataclasses import dataclass

from greylight.arrays import Vec3
from greylight.scene.camera import Camera
from greylight.scene.snapshot import PlayerPose, Snapshot
from greylight.world.inputs import Input


@dataclass(frozen=True)
class Moment:
    snapshot: Snapshot  # its players are the others
    eye: Vec3
    yaw: float
    pitch: float
    action: Input  # since the frame before, so `turn` and `pitch` are the whole change
    shot_at: int | None = None  # the tick of the last shot, if the picture shows her weapon

    def camera(self, fov: float) -> Camera:
        return Camera.facing(self.eye, self.yaw, self.pitch, fov)

    @property
    def bearer(self) -> PlayerPose | None:
        """The viewer, as far as her weapon needs her."""
        if self.shot_at is None:
            return None
        return PlayerPose("", 0, self.eye, self.eye, self.yaw, self.pitch, shot_at=self.shot_at)
