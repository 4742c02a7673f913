"""The top of a report of `greylight verify`, for `make_pictures.py`."""

import io
import shutil
import subprocess
import sys

from editor_picture import OFFLINE
from PIL import Image
from playwright.sync_api import sync_playwright


def verify(scratch):
    subprocess.run([sys.executable, "-m", "greylight", "verify", "--out", scratch], check=True)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        page = browser.new_page(viewport={"width": 1280, "height": 1280})
        page.goto((scratch / "report.html").as_uri())
        page.get_by_role("button", name="1.7 s").click()
        return Image.open(io.BytesIO(page.screenshot())).convert("RGB")
