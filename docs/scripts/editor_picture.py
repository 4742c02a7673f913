"""A screenshot of `greylight edit`, for `make_pictures.py`. It needs Chromium."""

import io
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

from PIL import Image
from playwright.sync_api import expect, sync_playwright

EDITOR = "(await import('./main.js')).editor"
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
PATIENCE_MS = 300_000  # a first start compiles kernels and makes materials


@contextmanager
def editor_link(level, folder):
    command = [sys.executable, "-m", "greylight", "edit", level, "--no-open", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=folder, **pipes) as host:
        try:
            yield next(link for line in host.stdout for link in re.findall(r"http://\S+", line))
        finally:
            host.send_signal(signal.SIGINT)


def wait_for_light(page):
    game = page.frame_locator("#game")
    expect(game.locator("body.has-picture")).to_be_attached(timeout=PATIENCE_MS)
    expect(game.locator("#look")).to_contain_text("neural", timeout=PATIENCE_MS)
    for _ in range(3):  # the notice comes and goes between materials and light
        page.wait_for_timeout(2000)
        expect(game.locator("#light[hidden]")).to_be_attached(timeout=PATIENCE_MS)


def editor(scratch):
    """The vault, with a switch selected and a room half drawn."""
    with editor_link("vault", scratch) as link, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        page = browser.new_page(viewport={"width": 1440, "height": 810}, device_scale_factor=1.5)
        page.add_init_script("localStorage['greylight editor column'] = 40")
        page.goto(link)
        wait_for_light(page)

        def run(expression):
            return page.evaluate(f"async () => {{ const editor = {EDITOR}; return {expression} }}")

        def move_to(point):
            box, (x, y) = (
                page.locator("#map").bounding_box(),
                run(f"editor.camera.toScreen({point})"),
            )
            page.mouse.move(box["x"] + x, box["y"] + y, steps=3)

        run("editor.select([editor.things.find(thing => thing.name === 'gate switch').id])")
        page.keyboard.press("r")
        move_to([3.5, 10])
        page.mouse.down()
        move_to([12, 15])
        page.wait_for_timeout(500)
        return Image.open(io.BytesIO(page.screenshot())).convert("RGB")
