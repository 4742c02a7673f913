"""Pictures for guests: their pacing on a simulated link, their size, and their codecs."""

import heapq
import random
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from flat_renderer import FlatRenderer
from hosting import hosted, joined

from greylight.scene.camera import camera_of
from greylight.scene.snapshot import PlayerPose, Snapshot
from greylight.web.grades import sizes_from
from greylight.web.outbox import Outbox
from greylight.web.picture import Shot
from greylight.web.stillness import is_animated, same_view

GRADE_BYTES = (90_000, 40_000, 20_000, 9_000, 4_500, 3_000, 2_000)


def stream(bytes_a_second, round_trip_s, jitter_s=0.0, seconds=40):
    """The last ten seconds of a view that always moves. `bytes_a_second` is a function of time."""
    now, draw = 0.0, random.Random(1).random
    outbox = Outbox(lambda: None, lambda: now)
    outbox.time_round_trip(round_trip_s)
    replies, delays, free_at, arrived_at = [], [], 0.0, 0.0
    for millisecond in range(seconds * 1000):
        now = millisecond / 1000
        while replies and replies[0][0] <= now:
            outbox.acknowledge(heapq.heappop(replies)[1], held_s=0.012)
        if millisecond % 16 == 0 and outbox.has_room:
            outbox.put(bytes(GRADE_BYTES[outbox.dial.step]), tick=1, draw_s=0.0)
            free_at = max(free_at, now) + len(outbox.take()) / bytes_a_second(now)
            arrived_at = max(arrived_at, free_at + round_trip_s / 2 + jitter_s * draw())
            heapq.heappush(replies, (arrived_at + 0.012 + round_trip_s / 2, outbox.number))
            if now >= seconds - 10:
                delays.append(arrived_at - now - round_trip_s / 2)
    return SimpleNamespace(rate=len(delays) / 10, delay_s=max(delays), step=outbox.dial.step)


@pytest.mark.parametrize(("round_trip_s", "rate"), [(0.001, 60), (0.1, 60), (0.3, 20)])
def test_a_wide_link_gets_the_best_pictures_and_many_in_a_round_trip(round_trip_s, rate):
    result = stream(lambda now: 20e6, round_trip_s)
    assert (result.step, result.rate > rate) == (0, True)


def test_jitter_alone_costs_no_quality():
    result = stream(lambda now: 20e6, 0.1, jitter_s=0.04)
    assert (result.step, result.rate > 24) == (0, True)


@pytest.mark.parametrize("bytes_a_second", [60e3, 250e3, 1e6])
@pytest.mark.parametrize("round_trip_s", [0.01, 0.3])
def test_a_link_that_narrows_gets_smaller_pictures_and_no_queue(bytes_a_second, round_trip_s):
    result = stream(lambda now: 20e6 if now < 5 else bytes_a_second, round_trip_s)
    assert result.step > 0 and result.rate >= 10 and result.delay_s < 0.1
    assert GRADE_BYTES[result.step] * result.rate > bytes_a_second / 2  # nor is the link wasted


def test_a_link_that_recovers_gets_its_best_pictures_back():
    assert stream(lambda now: 60e3 if now < 15 else 20e6, 0.05).step == 0


def test_smaller_sizes_keep_the_shape_and_a_legible_hud():
    assert sizes_from((640, 360)) == ((640, 360), (480, 270), (320, 180), (240, 136))
    assert sizes_from((161, 97)) == ((161, 97),)


def stripes(snapshot, camera, size):
    """Fine detail, which moves as the view turns."""
    columns = np.arange(size[0]) + round(200 * camera.axes[2, 0])
    return np.where(columns[:, None] % 2, (220, 40, 40), (30, 30, 200))


def test_a_busy_host_sends_smaller_pictures_and_a_still_view_ends_crisp():
    def slowly(snapshot, camera, size):
        time.sleep(0.08 if size == (640, 360) else 0)
        return stripes(snapshot, camera, size)

    with (
        hosted(lambda _: FlatRenderer((640, 360), slowly), look="classic") as server,
        joined(server.invitation, {"video": True}) as guest,
    ):
        guest.send("keys", held=["turn_left"])
        first = guest.picture()
        assert (first.size, first.codec, first.key) == ([640, 360], "h264", True)
        smaller = guest.picture(lambda picture: picture.size != first.size)
        assert smaller.key and smaller.pixels.shape[1::-1] == tuple(smaller.size)
        guest.picture(lambda picture: not picture.key)
        guest.send("keys", held=[])
        still = guest.picture(lambda picture: picture.codec == "jpeg")
        assert still.size == [640, 360]
        assert abs(np.diff(still.pixels[..., 0].astype(int))).min() > 150  # 190 when drawn


def test_a_host_alone_keeps_the_size_asked_for():
    def slowly(*shot):
        time.sleep(0.08)
        return stripes(*shot)[..., :1] // 64

    with (
        hosted(lambda _: FlatRenderer((640, 360), slowly), look="classic") as server,
        joined(server.url, {"video": True, "nearby": True}) as host,
    ):
        host.send("keys", held=["turn_left"])
        assert host.picture().codec == "jpeg"
        assert {tuple(host.picture().size) for _ in range(8)} == {(640, 360)}


def test_a_decoder_that_stops_gets_a_key_frame_or_jpeg():
    with (
        hosted(lambda _: FlatRenderer(paint=stripes), look="classic") as server,
        joined(server.invitation, {"video": True}) as guest,
    ):
        guest.picture(lambda picture: picture.codec == "jpeg")  # it is still
        guest.send("video", works=True)
        assert guest.picture(lambda picture: picture.codec == "h264").key
        guest.picture(lambda picture: picture.codec == "jpeg")
        guest.send("video", works=False)
        guest.send("keys", held=["turn_left"])
        assert {guest.picture().codec for _ in range(4)} == {"jpeg"}


def shot_of(tick=1000, own=None, **other):
    """Ada looks along -Z. Bo is ahead of her, unless he is put elsewhere."""
    ada = PlayerPose("ada", 1, (0, 0, 0), (0, 1.6, 0), 0.0, 0.0, **(own or {}))
    bo = replace(PlayerPose("bo", 2, (0, 0, -5), (0, 1.6, -5), 0.0, 0.0), **other)
    snapshot = Snapshot(tick, players=(ada, bo))
    return Shot(snapshot, "ada", camera_of(ada, tick), (640, 360), ("classic",), None, 0, None)


def test_a_view_changes_only_with_what_it_can_show():
    behind = {"position": (0, 0, 9)}
    assert same_view(shot_of(), shot_of(tick=2000, prompt="open"))
    assert same_view(shot_of(**behind), shot_of(position=(30, 0, -5), yaw=9.0))
    assert not same_view(shot_of(), shot_of(yaw=9.0))
    assert not same_view(shot_of(), shot_of(**behind))
    assert not same_view(shot_of(position=(0, 0, 2)), shot_of(**behind))  # his shadow may show
    assert not same_view(shot_of(**behind), shot_of(**behind, score=1))  # her place in the HUD
    assert not same_view(shot_of(), shot_of(own={"health": 75}))


def test_time_alone_changes_a_view_only_just_after_something_happened_in_it():
    assert not is_animated(shot_of())
    assert is_animated(shot_of(shot_at=999))
    assert not is_animated(shot_of(shot_at=999, position=(0, 0, 9)))
    for event in ("shot_at", "hit_at", "hurt_at"):
        assert is_animated(shot_of(own={event: 999}))
        assert not is_animated(shot_of(tick=1200, own={event: 999}))
    assert is_animated(shot_of(own={"alive": False, "died_at": 900}))
