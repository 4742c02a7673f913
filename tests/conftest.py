import gc
import os
import signal
from pathlib import Path

import pytest

# On a busy machine, torch's threads would spend the tests' time spinning for each other.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
# A shell's background job ignores Ctrl-C, and so would every command that a test stops with it.
signal.signal(signal.SIGINT, signal.default_int_handler)

CORPUS = Path(os.environ.get("GREYLIGHT_CORPUS") or Path(__file__).parents[2] / "shared/corpus")


@pytest.fixture(scope="session")
def corpus():
    """The folder of real files, which is not part of the repository."""
    if not (CORPUS / "expected.tsv").is_file():
        pytest.skip("needs the corpus of real levels: set GREYLIGHT_CORPUS to its folder")
    return CORPUS


@pytest.fixture
def on_a_driver():
    """Draws through wgpu, as on a GPU, even where our software device is the default."""
    from devices import on_driver

    with on_driver():
        yield


@pytest.fixture
def coarse(monkeypatch):
    """Small materials and weathering, at a tenth of the cost, where their detail is not tested."""
    from greylight.looks import tailor
    from greylight.scene.charts import SIDES, find_charts

    monkeypatch.setattr(tailor, "SIDE", 128)
    monkeypatch.setattr(find_charts, "__defaults__", (SIDES[:1],))


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks all that torch and the others have imported


def pytest_sessionfinish(session):
    """CI has all that any test needs, so a skip there is a check that has silently stopped."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    skipped = reporter.stats.get("skipped") if reporter else None
    if skipped and os.environ.get("CI") == "true":
        reporter.write_line(f"\nCI=true allows no skipped test, and {len(skipped)} were.", red=True)
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED
