"""The render thread: draws the newest moment for each page that is ready for a picture."""

import time
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from greylight.errors import GreylightError
from greylight.level.value import Level
from greylight.scene.camera import camera_of
from greylight.scene.frame import Frame
from greylight.web.dial import Dial
from greylight.web.feed import Drawn, Feed
from greylight.web.follower import Follower
from greylight.web.grades import MIN_WIDTH_FOR_LOAD, sizes_from
from greylight.web.lobby import Lobby, Moment, Seat
from greylight.web.picture import Picture, Shot, draw_frame, draw_shot
from greylight.web.protocol import Caption, Strength
from greylight.web.rehearsal import rehearsal
from greylight.web.stillness import is_animated, same_setting, same_view

if TYPE_CHECKING:
    from greylight.looks.renderer import Renderer
    from greylight.web.director import Director

FIRST_TIME = "The very first time takes up to half a minute."
MAX_PITCH = 89.9  # a camera that looks straight up no longer knows its yaw
RETRY_S = 0.5  # after an edited level could not be taken
SETTLING_GAP_S = 0.08  # between pictures of a still view, which leaves time to refine its light


class Painter:
    def __init__(
        self,
        renderer: "Renderer",
        level: Level,
        director: "Director | Follower",
        lobby: Lobby,
        look: str,
    ) -> None:
        """The renderer was made for `level`."""
        self._level, self._moment = level, Moment()
        self._retry_at = 0.0
        self._director = director
        self._renderer = renderer
        self._lobby = lobby
        self._look = look  # the one that classic is flipped with and split against
        self._compiled: set[str] = set()
        self._feeds: dict[Seat, Feed] = {}
        self._sizes = sizes_from(renderer.size)
        self._load = Dial(len(sizes_from(renderer.size, MIN_WIDTH_FOR_LOAD)) - 1)

    def run(self) -> None:
        lobby = self._lobby
        while not lobby.stopping.is_set():
            lobby.changed.clear()
            self._feeds = {
                seat: self._feeds.get(seat) or Feed(seat, lambda text: lobby.warn([text]))
                for seat in lobby.seats
            }
            self._follow_edits()
            self._obey()
            start = time.perf_counter()
            moved = [self._serve(seat, feed) for seat, feed in self._feeds.items()]
            if any(moved) and self._is_shared():
                self._load.note(time.perf_counter() - start)
            lobby.warn(self._renderer.warnings)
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

    def _is_shared(self) -> bool:
        """A host who plays alone has asked for `--size`, and gets it however long it takes."""
        return [seat.is_host for seat in self._feeds] != [True]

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

    def _serve(self, seat: Seat, feed: Feed) -> bool:
        """Returns whether it drew a view that changes, which is what the load is judged by."""
        moment = self._newest()
        if not seat.outbox.has_room or seat not in moment.taken:
            return False
        feed.heed_restart()
        shot = self._shot(seat, moment)
        if not self._compiled.issuperset(shot.looks):
            self._prepare(feed, shot)
            return False
        is_due = self._is_due(feed.last, shot)
        is_new = is_due and not self._draw(feed, replace(shot, size=self._size(feed, shot)))
        self._lobby.begun.set()
        if is_new:
            return True
        if feed.wants_crisp(shot.size):
            picture, caption = self._picture(feed, shot)
            feed.send(caption, picture.pixels, shot.size, crisp=True)
            feed.is_crisp = picture.settled >= 1
            return False
        return is_due

    def _prepare(self, feed: Feed, shot: Shot) -> None:
        """A look's first draw compiles it. Classic is quick, and is shown while the rest are."""
        with self._lobby.working(f"Preparing the {shot.looks[-1]} look\n{FIRST_TIME}"):
            if not self._compiled:
                self._draw(feed, replace(shot, looks=("classic",)))
                feed.last = None  # the page should not be left showing this one's frame time
            draw_shot(self._renderer, rehearsal(shot))
        self._compiled.update(["classic", *shot.looks])

    def _shot(self, seat: Seat, moment: Moment) -> Shot:
        """The seat's view at full size, turned by the mouse movement that no tick has had yet."""
        pose = next(pose for pose in moment.snapshot.players if pose.name == seat.name)
        taken = moment.taken[seat]
        now = seat.controls.travel if pose.alive else taken
        yaw = pose.yaw + (now.turn - taken.turn)
        pitch = max(-MAX_PITCH, min(MAX_PITCH, pose.pitch + (now.pitch - taken.pitch)))
        camera = camera_of(replace(pose, yaw=yaw, pitch=pitch), moment.snapshot.tick)
        view, director = seat.view, self._director
        alone = "classic" if view.classic else self._look
        looks = ("classic", self._look) if view.split else (alone,)
        art = director.revision, None if isinstance(director, Follower) else director.marked(seat)
        return Shot(moment.snapshot, seat.name, camera, self._sizes[0], looks, view.buffer, *art)

    def _size(self, feed: Feed, shot: Shot) -> tuple[int, int]:
        if feed.last and feed.is_still and same_setting(feed.last.shot, shot):
            return feed.last.shot.size  # or it could not be told that nothing has changed
        shrink = max(feed.grade.shrink, self._load.step if self._is_shared() else 0)
        return self._sizes[min(shrink, len(self._sizes) - 1)]

    def _is_due(self, last: Drawn | None, shot: Shot) -> bool:
        if last is None or not same_view(last.shot, shot):
            return True
        if shot.snapshot.tick != last.shot.snapshot.tick and is_animated(last.shot):
            return True
        if not last.final:
            return time.monotonic() - last.at >= SETTLING_GAP_S
        shows_time = self._renderer.animated and shot.looks != ("classic",) and not shot.buffer
        shows_time |= self._renderer.splats_move
        return shows_time and shot.snapshot.tick != last.shot.snapshot.tick

    def _draw(self, feed: Feed, shot: Shot) -> bool:
        """Send the picture, unless it is the last one over again. Returns whether it is.

        That happens when what has changed is behind a wall.
        """
        last = feed.last
        picture, caption = self._picture(feed, shot)
        feed.is_still = (
            last is not None
            and _told(last.caption) == _told(caption)
            and last.shot.camera == shot.camera
            and np.array_equal(last.picture.pixels, picture.pixels)
        )
        if not feed.is_still:
            feed.send(caption, picture.pixels, self._sizes[0], crisp=False)
        elif last and shot.size != self._sizes[0] and not same_setting(last.shot, shot):
            feed.is_crisp = False  # a mark may be too small to show at this size
        # Motion is measured from the draw before, so it takes one more to show a halt.
        moving = shot.buffer == "motion" and not (last and same_view(last.shot, shot))
        final = picture.settled >= 1 and not moving
        feed.last = Drawn(shot, picture, caption, final, time.monotonic())
        return feed.is_still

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


def _told(caption: Caption) -> tuple[object, ...]:
    """What a page shows of a caption, besides the time and the place."""
    return caption.looks, caption.buffer, caption.settled, caption.making
