"""A guest's game in play: its own future and the others' past, as one snapshot."""

from dataclasses import replace

from greylight.geometry.vectors import add
from greylight.level.value import Level
from greylight.net import protocol
from greylight.net.prediction import Prediction
from greylight.net.replica import Replica
from greylight.net.sliders import Sliders
from greylight.net.timeline import Timeline
from greylight.scene.publish import PLAIN_KEY
from greylight.scene.snapshot import PlayerPose, Snapshot
from greylight.wording import printable
from greylight.world.catalog import catalog_of
from greylight.world.inputs import Input
from greylight.world.state import NEVER

MAX_PENDING = 128  # after two seconds with no answer the player stands, rather than run on a guess


class Play:
    """A game on a level that has come."""

    def __init__(self, level: Level) -> None:
        self.replica, self.prediction = Replica(level), Prediction(level)
        self.snapshot, self.shown_in = Snapshot(), level
        """What to draw, and in which level."""
        self._level = level
        self.restart(same_game=False)

    def restart(self, same_game: bool) -> None:
        self.replica.restart(same_game)
        self.prediction.pending.clear()
        self._timeline, self._sliders = Timeline(), Sliders(self._level)
        self._unsent: list[protocol.Command] = []
        self._number, self._shot_at, self._is_new = 0, NEVER, False

    def succeed(self, old: "Play") -> None:
        """Go on from the game before an edit, with the inputs that are on their way."""
        self.snapshot, self.shown_in = old.snapshot, old.shown_in
        self.prediction.succeed(old.prediction)
        self._unsent, self._number, self._shot_at = old._unsent, old._number, old._shot_at
        self._timeline.tick = old._timeline.tick

    def hear(self, message: protocol.Update | protocol.Marks, name: str) -> None:
        if isinstance(message, protocol.Marks):
            self.replica.add_marks(message)
        else:
            self._timeline.add(self.replica.update(message, name))
            self._is_new = True

    def can_fire(self) -> bool:
        me = self.prediction.me
        return me is not None and self.prediction.tick >= me.next_shot

    def tick(self, c: Input, heard: int) -> protocol.Inputs | None:
        """Advance `snapshot`, and return what to send."""
        replica, prediction = self.replica, self.prediction
        assert replica.view and replica.me
        if self._is_new:
            prediction.rebase(replica.view, replica.me, replica.done)
            self._is_new = False
        saw = (self.snapshot.tick if self._number else self._timeline.tick) - c.lag
        self._timeline.advance()
        prediction.fade()
        if len(prediction.pending) < MAX_PENDING:
            self._number += 1
            prediction.step(self._number, c)
            self._unsent.append(
                protocol.Command(c.forward, c.strafe, c.turn, c.pitch, c.jump, c.fire, c.use, saw)
            )
            if prediction.me and prediction.me.shot_at == prediction.tick - 1:
                self._shot_at = self._timeline.tick - 1
        self.snapshot, self.shown_in = self._composed(), self._level
        if len(self._unsent) < protocol.INPUTS_AT_ONCE:
            return None
        commands, self._unsent = tuple(self._unsent), []
        return protocol.Inputs(heard, self._number - len(commands) + 1, commands)

    def _composed(self) -> Snapshot:
        """What is broken, taken or marked shows as soon as it is known."""
        view, me, past = self.replica.view, self.prediction.me, self._timeline
        assert view and me
        poses = past.poses()
        self._sliders.advance(self.prediction.doors, past, me)
        self._sliders.carry(poses, past)
        poses[me.id] = self._own(view.poses[me.id], past.tick)
        return Snapshot(
            past.tick, view.dark, self._sliders.openness, tuple(poses.values()),
            self.replica.pages, view.gone, view.news, view.winner, view.goal, view.holes,
        )  # fmt: skip

    def _own(self, pose: PlayerPose, tick: int) -> PlayerPose:
        """Its events are dated no later than the tick shown, which is behind the host's."""
        me, status, offset = self.prediction.me, self.replica.status, self.prediction.offset
        assert me and status
        by_id = catalog_of(self._level).by_id
        return replace(
            pose, position=add(me.position, offset), eye=add(me.eye, offset), yaw=me.yaw,
            pitch=me.pitch, velocity=me.velocity, on_ground=me.on_ground, stride=me.stride,
            shot_at=self._shot_at, hurt_at=min(pose.hurt_at, tick - 1),
            died_at=min(pose.died_at, tick - 1), hit_at=min(status.hit_at, tick - 1),
            health=me.health, ammo=me.ammo,
            keys=tuple(by_id[id].color or PLAIN_KEY for id in me.keys),
            prompt=printable(status.prompt, " "), notice=printable(status.notice, " "),
        )  # fmt: skip
