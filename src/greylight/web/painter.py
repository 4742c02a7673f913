"""The render thread: draws the newest moment for each page that is ready for a picture."""

import time
from collections import defaultdict
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from greylight.errors import GreylightError
from greylight.level.value import Level
from greylight.scene.camera import camera_of
from greylight.scene.frame import Frame
from greylight.stopwatch import timing
from greylight.web.feed import Feed
from greylight.web.follower import Follower
from greylight.web.lobby import Lobby, Moment, Seat
from greylight.web.pacer import Pacer
from greylight.web.picture import Picture, Shot, draw_frame, draw_shot
from greylight.web.protocol import Caption, Strength
from greylight.web.rehearsal import rehearsal
from greylight.web.stillness import same_view

if TYPE_CHECKING:
    from greylight.looks.renderer import Renderer
    from greylight.web.director import Director

FIRST_TIME = "The very first time takes up to half a minute."
MAX_PITCH = 89.9  # a camera that looks straight up no longer knows its yaw
RETRY_S = 0.5  # after an edited level could not be taken
WATCH_GAP_S = 0.15  # between draws of a still view that tell whether its look would fit again


class Painter:
    def __init__(
        self,
        renderer: "Renderer",
        level: Level,
        director: "Director | Follower",
        lobby: Lobby,
        look: str,
        budget_ms: float | None = None,
    ) -> None:
        """The renderer was made for `level`."""
        self._level, self._moment = level, Moment()
        self._retry_at = self._judged_at = 0.0
        self._director = director
        self._renderer = renderer
        self._lobby = lobby
        self._look = look  # the one that classic is flipped with and split against
        self._compiled: set[str] = set()
        self._feeds: dict[Seat, Feed] = {}
        self._full = renderer.size
        self._pacer = Pacer(lobby, budget_ms, self._full, look)

    def run(self) -> None:
        lobby, director = self._lobby, self._director
        while not lobby.stopping.is_set():
            lobby.changed.clear()
            self._feeds = {
                seat: self._feeds.get(seat) or Feed(seat, self._full, lobby.warn_of)
                for seat in lobby.seats
            }
            revision = director.revision
            self._follow_edits()
            self._obey()
            if director.revision != revision:
                self._pacer.governor.excuse()
            self._serve_all()
            lobby.warn(self._renderer.warnings)
            self._pacer.tell()
            lobby.changed.wait()

    def _follow_edits(self) -> None:
        """The game has checked the style, but its file may be half written again by now."""
        moment = self._lobby.moment
        if moment.level is None or moment.level is self._level or time.monotonic() < self._retry_at:
            return
        try:
            self._director.relevel(moment.level)
        except GreylightError as error:
            self._retry_at = time.monotonic() + RETRY_S
            self._lobby.note("picture", [f"The edited level cannot be drawn yet. {error}"])
        else:
            self._level, self._moment = moment.level, moment
            self._lobby.note("picture", [])

    def _newest(self) -> Moment:
        """Of those in the renderer's level. In a drag, the game is often an edit further on."""
        if (moment := self._lobby.moment).level is self._level:
            self._moment = moment
        return self._moment

    def _obey(self) -> None:
        """Carry out what the art panels have asked for since the last picture."""
        lobby, director = self._lobby, self._director
        if isinstance(director, Follower):
            director.follow()
            return
        asked = [lobby.requests.popleft() for _ in range(len(lobby.requests))]
        for index, (seat, request) in enumerate(asked):
            is_passed = isinstance(request, Strength) and request.held and index + 1 < len(asked)
            if not is_passed:
                director.obey(seat, request, partial(self._frame, seat))
        director.publish(lobby.seats, changed=bool(asked))

    def _frame(self, seat: Seat) -> Frame:
        moment = self._newest()
        if seat not in moment.taken:
            raise GreylightError("There is no picture to pick from yet.")
        shot = self._shot(seat, moment)
        return draw_frame(self._renderer, shot, shot.looks[-1])

    def _serve_all(self) -> None:
        frame_ms: dict[str, float] = defaultdict(float)
        for seat, feed in self._feeds.items():
            with timing() as stages_ms:
                counts = self._serve(seat, feed)
            for name, ms in stages_ms.items() if counts else ():
                frame_ms[name] += ms
        if frame_ms:
            self._pacer.note(frame_ms)
            self._judged_at = time.monotonic()

    def _serve(self, seat: Seat, feed: Feed) -> bool:
        """Returns whether it drew at the guard's step, and no more: the load is judged by that."""
        moment = self._newest()
        if not seat.outbox.has_room or seat not in moment.taken:
            return False
        feed.heed_restart()
        shot = self._shot(seat, moment)
        if not self._compiled.issuperset(shot.looks):
            self._prepare(feed, shot)
            return False
        is_due = feed.is_due(shot, self._shows_time(shot))
        is_new = is_due and self._draw(feed, self._cut_back(feed, shot))
        self._lobby.begun.set()
        if not is_new and feed.wants_crisp:
            feed.send_crisp(*self._picture(feed, shot))
            return False
        is_idle = not is_due and time.monotonic() >= self._judged_at + WATCH_GAP_S
        if is_watched := is_idle and self._pacer.withholds_look:
            draw_shot(self._renderer, self._cut_back(feed, shot))  # only to be timed
        return is_due or is_watched

    def _prepare(self, feed: Feed, shot: Shot) -> None:
        """A look's first draw compiles it. Classic is quick, and is shown while the rest are."""
        with self._lobby.working(f"Preparing the {shot.looks[-1]} look\n{FIRST_TIME}"):
            if not self._compiled:
                self._draw(feed, replace(shot, looks=("classic",)))
                feed.last = None  # the page should not be left showing this one's frame time
            if periods := self._pacer.governor.budget.network_periods:
                shot = replace(shot, network_every=periods[0])
                draw_shot(self._renderer, shot)  # so that the next goes without the network
            draw_shot(self._renderer, rehearsal(shot))
        self._compiled.update(["classic", *shot.looks])
        self._pacer.governor.excuse()

    def _shot(self, seat: Seat, moment: Moment) -> Shot:
        """The seat's view at full size, turned by the mouse movement that no tick has had yet."""
        pose = next(pose for pose in moment.snapshot.players if pose.name == seat.name)
        taken = moment.taken[seat]
        now = seat.controls.travel if pose.alive else taken
        yaw = pose.yaw + (now.turn - taken.turn)
        pitch = max(-MAX_PITCH, min(MAX_PITCH, pose.pitch + (now.pitch - taken.pitch)))
        camera = camera_of(replace(pose, yaw=yaw, pitch=pitch), moment.snapshot.tick)
        view, director = seat.view, self._director
        look = "classic" if self._pacer.step.is_classic else self._look
        looks = ("classic", look) if view.split else ("classic" if view.classic else look,)
        art = director.revision, None if isinstance(director, Follower) else director.marked(seat)
        return Shot(moment.snapshot, seat.name, camera, self._full, looks, view.buffer, *art)

    def _cut_back(self, feed: Feed, shot: Shot) -> Shot:
        """To what both the budget and the page's link allow."""
        step = self._pacer.step
        size = min(step.size, feed.size_for(shot))
        return replace(shot, size=size, network_every=step.network_every)

    def _shows_time(self, shot: Shot) -> bool:
        is_painted = set(shot.looks) != {"classic"} and not shot.buffer
        return self._renderer.splats_move or (is_painted and self._renderer.animated)

    def _draw(self, feed: Feed, shot: Shot) -> bool:
        """Returns whether the picture was new, and so was sent."""
        return feed.offer(shot, *self._picture(feed, shot))

    def _picture(self, feed: Feed, shot: Shot) -> tuple[Picture, Caption]:
        last, outline = feed.last, None
        if shot.marked and last and last.shot.size == shot.size and same_view(last.shot, shot):
            outline = last.picture.outline
        start = time.perf_counter()
        picture = draw_shot(self._renderer, shot, outline)
        return picture, Caption(
            number=feed.next_number,
            tick=shot.snapshot.tick,
            looks=picture.looks,
            buffer=shot.buffer,
            draw_ms=round((time.perf_counter() - start) * 1000, 1),
            settled=float(picture.settled),
            making=self._renderer.making,
            eye=shot.camera.position,
            size=shot.size,
        )
