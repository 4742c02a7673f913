import numpy as np
import pytest
from scenes import SIZE, hall_and_vault

import greylight as gl
from greylight.level.levelfile import level_from_text
from greylight.render import marks as drawn
from greylight.render.view import View
from greylight.scene.poses import Poses
from greylight.scene.snapshot import Snapshot
from greylight.world import marks


def pages_of(positions, normal=(0, 0, 1), id_=1, before=()):
    records = np.zeros(len(positions), marks.RECORD)
    records["id"], records["position"], records["normal"] = id_, positions, normal
    return marks.extended(before, records.tobytes())


def centres(index, pages, camera):
    view = View(camera, (640, 360), Snapshot(), Poses({}))
    return index.vertices(pages, view.poses, view.planes, view.screen, view.focal)[::3, :3].copy()


@pytest.mark.parametrize("kind", ["kind='lift', to=[5,2.5,1]", "kind='prop', health=9"])
def test_a_mark_moves_and_vanishes_with_what_it_is_on(kind):
    room = "room = [{outline=[[0,0],[10,0],[10,6],[0,6]], ceiling=4}]"
    things = f"entity = [{{kind='lamp', at=[5,3,4]}}, {{name='it', at=[5,1.5,1], size=1, {kind}}}]"
    level = level_from_text(f"{room}\n{things}", "room")
    id_, camera = gl.World(level).entity("it").id, gl.Camera((5, 2, 4), (5, 2, 0), fov=60)
    pages = pages_of([(5, 1.5, 1.5)], id_=id_)

    def marked_rows(**state):
        with_, without = (renderer.draw(Snapshot(marks=p, **state), camera) for p in (pages, ()))
        return np.nonzero(with_.radiance != without.radiance)[0]

    with gl.Renderer(level, SIZE, "classic") as renderer:
        assert marked_rows().mean() == pytest.approx(44.5 + 27.7, abs=1)
        if "lift" in kind:
            assert marked_rows(openness=((id_, 1.0),)).mean() == pytest.approx(44.5 - 27.7, abs=1)
        else:
            assert not len(marked_rows(gone=frozenset({id_})))


def test_marks_look_the_same_however_they_arrived():
    rng, camera = np.random.default_rng(0), gl.Camera((4, 1.6, 3), (4, 1.6, 0))
    places = rng.uniform((0, 0, 0), (8, 3, 0), (1500, 3))
    level, states = hall_and_vault(), [pages_of(places[:count]) for count in (1, 256, 700, 1500)]
    with gl.Renderer(level, SIZE, "classic") as renderer:
        at_once = renderer.draw(Snapshot(marks=states[-1]), camera).radiance
        for pages in (states[1], pages_of(places[::-1]), (), *states):  # a rewind; another game
            frame = renderer.draw(Snapshot(marks=pages), camera)
            assert np.array_equal(frame.radiance, at_once) == (pages is states[-1])


def test_the_view_bounds_what_is_drawn_and_only_new_marks_are_read(monkeypatch):
    x, y = np.meshgrid(np.arange(1500) / 8, np.arange(100) / 8)
    places = np.column_stack([x.ravel(), y.ravel(), np.zeros(x.size)])
    index, pages = drawn.MarkIndex(), pages_of(places)
    camera = gl.Camera((1, 1, 2), (1, 1, 0))
    shown = {tuple(place) for place in centres(index, pages, camera).tolist()}
    in_view = places[(np.abs(places[:, :2] - 1) <= (2, 1.125)).all(1)]
    assert {tuple(place) for place in in_view.tolist()} <= shown, "the oldest of 150,000 too"
    assert len(shown) < 1.2 * len(in_view)
    assert not len(centres(index, pages, gl.Camera((1, 1, -2), (1, 1, 0)))), "from behind"
    crowded = centres(index, pages, gl.Camera((90, 6, 20), (90, 6, 0)))
    assert len(crowded) == drawn.MOST_SHOWN and np.abs(crowded[:, 0] - 90).max() < 14

    starts, records = [], marks.records
    monkeypatch.setattr(marks, "records", lambda *given: starts.append(given[1]) or records(*given))
    more = pages_of([(1.01, 1.01, 0)], before=pages)
    assert len(centres(index, more, camera)) == len(centres(index, more, camera)) == len(shown) + 1
    assert starts == [150_000]
