"""What all pools share, on processes of this machine; and what goes along with a job."""

import multiprocessing
import pickle
import shutil
import socket
import subprocess
import sys
import threading
import time
from itertools import count, islice
from pathlib import Path

import numpy as np
import psutil
import pytest
from cluster import chores
from cluster.ending import survivors
from scenes import IN_HALL, hall_and_vault

import greylight as gl
from greylight.capture.easel import Easel
from greylight.cluster.address import checked_address
from greylight.cluster.baggage import Baggage
from greylight.cluster.pool import AHEAD
from greylight.cluster.processes import Processes
from greylight.scene.snapshot import Snapshot

ONE_JOB = """
import pathlib, sys
from cluster import chores
from greylight.cluster.processes import Processes
with Processes(2).run(chores.start_a_child, [pathlib.Path(sys.argv[1])]) as results:
    list(results)
"""


def test_results_come_in_order_and_few_jobs_are_taken_ahead():
    jobs = count()
    with Processes(2).run(chores.square, jobs) as results:
        assert list(islice(results, 20)) == [n * n for n in range(20)]
    assert 20 < next(jobs) <= 20 + 2 * AHEAD
    assert not multiprocessing.active_children()


def test_a_job_whose_worker_dies_is_run_again(tmp_path):
    jobs = [0, tmp_path / "died", 2, 3, 4, 5]
    with Processes(2).run(chores.die_once, jobs) as results:
        assert list(results) == jobs and jobs[1].exists()


def test_a_worker_that_dies_while_it_writes_leaves_no_part_of_a_file(tmp_path):
    out = tmp_path / "out"
    with Processes(2).write(chores.write_or_die, [(out / "a.txt", tmp_path / "died")]) as made:
        list(made)
    with (
        pytest.raises(gl.GreylightError, match="3 workers in turn died"),
        Processes(2).write(chores.write_or_die, [(out / "b.txt", None)]) as made,
    ):
        list(made)
    assert {path.name: path.read_text() for path in out.iterdir()} == {"a.txt": "whole"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
@pytest.mark.parametrize("killed", ["worker", "parent"])
def test_no_process_is_left_behind_by_one_that_is_killed(tmp_path, killed):
    note, tests = tmp_path / "note", Path(__file__).parents[1]
    with subprocess.Popen([sys.executable, "-c", ONE_JOB, note], cwd=tests) as parent:
        while not note.exists():
            assert parent.poll() is None
            time.sleep(0.02)
        worker, child = (psutil.Process(int(pid)) for pid in note.read_text().split())
        (worker if killed == "worker" else parent).kill()
    assert not survivors([worker, child]) and (parent.returncode == 0) == (killed == "worker")


def test_a_job_that_raises_is_a_message():
    with (
        pytest.raises(gl.GreylightError, match=r"chores\.py, line \d+: ZeroDivisionError"),
        Processes(2).run(chores.invert, [0]) as results,
    ):
        list(results)


def test_baggage_takes_nothing_from_outside_its_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("GREYLIGHT_CACHE", str(tmp_path / "cache"))
    (model := tmp_path / "home" / "a.onnx").parent.mkdir()
    for path in (model, other := tmp_path / "other"):
        path.write_text(f"in {path.name}")
    sent = pickle.dumps(Baggage(model, ["a.onnx", "../other", str(other), "a\0b"]))
    assert b"in other" not in sent and pickle.loads(sent).path.read_text() == "in a.onnx"


def test_an_easel_draws_the_same_where_none_of_its_files_are(tmp_path, monkeypatch):
    onnx = pytest.importorskip("onnx", reason="needs the train extra")
    from greylight.models.custom import CustomModel

    monkeypatch.setenv("GREYLIGHT_CACHE", str(tmp_path / "cache"))
    (home := tmp_path / "home" / "weights").mkdir(parents=True)
    (home / "base.toml").write_text('format = 1\nbase = "clay"\n[fog]\ndensity = 0.2\n')
    (home / "own.toml").write_text('format = 1\nbase = "base.toml"\n')
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]> tint (float[1, 3, h, w] image) => '
        "(float[1, 3, h, w] out) { out = Mul(image, gain) }"
    )
    gain = np.array([1, 0.5, 0.2], np.float32).reshape(1, 3, 1, 1)
    model.graph.initializer.append(onnx.numpy_helper.from_array(gain, "gain"))
    onnx.save(model, home / "tint.onnx", save_as_external_data=True, size_threshold=0)
    level, tint = hall_and_vault(), CustomModel(home / "tint.onnx")
    easel = Easel(level, (64, 36), style=str(home / "own.toml"), model=tint)
    here = easel.renderer().draw(Snapshot(), IN_HALL).image
    (home / "light.onnx").write_bytes(b"torn")
    sent = pickle.dumps((easel, Easel(level, (64, 36), style="clay", models=home)))
    shutil.rmtree(home)
    there, broken = pickle.loads(sent)
    assert np.array_equal(there.renderer().draw(Snapshot(), IN_HALL).image, here)
    assert not there.news()
    assert broken.renderer().draw(Snapshot(), IN_HALL).look == "classic"
    assert f"{home / 'light.onnx'}: is not a usable" in broken.news()[0]


@pytest.mark.parametrize("given", ["", "head", "head:", "head:0", "head:99999", "http://head:8265"])
def test_what_is_no_address_is_refused(given):
    with pytest.raises(gl.GreylightError, match="not an address"):
        checked_address(given)


def test_a_port_with_nobody_or_with_a_web_server_is_refused():
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{server.getsockname()[1]}"
        with pytest.raises(gl.GreylightError, match="nobody answers"):
            checked_address(address)

        def answer():
            with server.accept()[0] as link:
                link.recv(100)
                link.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

        server.listen()
        threading.Thread(target=answer).start()
        with pytest.raises(gl.GreylightError, match="not Ray's head"):
            checked_address(address)
