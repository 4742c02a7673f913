"""The report of `greylight verify`, in a browser."""

import io
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from PIL import Image
from playwright.sync_api import expect

from greylight.verify.findings import Findings
from greylight.verify.page import page as page_of
from greylight.verify.record import Check, read_record
from greylight.verify.run import Outcome

MARKUP = '</title><b id="theirs">&amp;'


def test_sliders_and_thumbnails_work_offline_and_names_stay_text(page, tmp_path):
    record = read_record(Path(__file__).parents[1] / "fixtures" / "report-1.json")
    record = replace(
        record,
        passed=False,
        setup=replace(record.setup, level=MARKUP, style=MARKUP),
        warnings=[MARKUP],
        checks=[Check("law1.digest", False, None, 0), Check("law2.revisit", True, 0, 0, MARKUP)],
    )
    black, white = (np.full((36, 64, 3), level, np.uint8) for level in (0, 255))
    findings = Findings()
    findings.show("picture", "first", {"a": black, "b": black})
    findings.show("picture", "second", {"a": black, "b": white})
    path, requests = tmp_path / "report.html", []
    path.write_bytes(page_of(Outcome(record, findings.exhibits, record)).encode())
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())

    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(page.locator("#theirs")).to_have_count(0)
    expect(page.locator("#failures")).to_contain_text("law1.digest")
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]

    page.get_by_role("button", name="second").click()
    slider = page.locator(".slider:visible")
    for share in (0.2, 0.8):
        slider.click(position={"x": share * slider.bounding_box()["width"], "y": 60})
        row = np.asarray(Image.open(io.BytesIO(slider.screenshot())).convert("L"))[80]
        assert abs((row < 128).mean() - share) < 0.03
