"""World Labs' Spark in Chromium, as a second opinion on splat files and their pictures."""

import base64
import io
import math
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

BROWSERS = ["chromium", "chromium-browser", "google-chrome"]
FLAGS = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
FLAGS += ["--disable-quic", "--disable-background-networking"]
NEEDS = "needs Chromium, and `npm install @sparkjsdev/spark three` here or on NODE_PATH"
AS_TRAINED = {"preBlurAmount": 0.3, "blurAmount": 0, "sortRadial": False, "maxStdDev": 3.4}
PAGE = """<script type="importmap">{"imports": {
  "three": "/three/build/three.module.js", "three/addons/": "/three/examples/jsm/"}}</script>
<script type="module">
import * as THREE from "three";
import { SparkRenderer, SplatMesh } from "/@sparkjsdev/spark/dist/spark.module.js";
const renderer = new THREE.WebGLRenderer({ preserveDrawingBuffer: true });
const camera = new THREE.PerspectiveCamera();
let scene, spark;
window.load = async ({ url, flip, options }) => {
  scene = new THREE.Scene();
  spark = new SparkRenderer({ renderer, autoUpdate: false, ...options });
  const mesh = new SplatMesh({ url });
  if (flip) mesh.quaternion.set(1, 0, 0, 0);
  scene.add(spark, mesh);
  await mesh.initialized;
  return mesh.numSplats;
};
window.draw = async ({ position, target, fov, size: [width, height] }) => {
  if (renderer.domElement.width != width) renderer.setSize(width, height);
  Object.assign(camera, { fov, aspect: width / height, near: 0.2 }).updateProjectionMatrix();
  camera.position.set(...position);
  camera.lookAt(...target);
  camera.updateMatrixWorld();
  const gl = renderer.getContext(), start = performance.now();
  await spark.update({ scene, camera });
  renderer.render(scene, camera);
  gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
  return performance.now() - start;
};
window.picture = () => renderer.domElement.toDataURL();
</script>"""


def installed():
    """The browser and the folder of npm's packages, if both are here."""
    folders = [
        *os.environ.get("NODE_PATH", "").split(os.pathsep),
        Path(__file__).parents[1] / "node_modules",
    ]
    packages = next((Path(f) for f in folders if (Path(f) / "@sparkjsdev/spark").is_dir()), None)
    browser = next(filter(None, map(shutil.which, BROWSERS)), None)
    return (browser, packages) if browser and packages else None


class Spark:
    """Every request of its page is answered from files, so nothing reaches a network."""

    def __init__(self, page, packages):
        self._page, self._packages, self._file = page, packages, None
        page.route("**/*", self._answer)
        page.goto("http://localhost/")
        page.wait_for_function("window.picture !== undefined")

    def _answer(self, route):
        name = route.request.url.split("/", 3)[3]
        if not name:
            return route.fulfill(body=PAGE, content_type="text/html")
        path = self._file if name.startswith("splats.") else self._packages / name
        return route.fulfill(path=path) if path.is_file() else route.abort()

    def load(self, path, options=AS_TRAINED):
        """Returns how many splats it read. Spark leaves the axes as they are, so PLY is turned."""
        self._file = path
        url = f"http://localhost/splats{path.suffix}"
        given = {"url": url, "flip": path.suffix == ".ply", "options": options}
        return self._page.evaluate("given => load(given)", given)

    def draw(self, camera, size):
        """Returns the milliseconds that sorting and drawing took."""
        fov = 2 * math.degrees(math.atan(camera.half_extent(*size)[1]))
        view = {"position": camera.position, "target": camera.target, "fov": fov, "size": size}
        return self._page.evaluate("view => draw(view)", view)

    def picture(self):
        """(H, W, 3) from 0 to 1, over black."""
        data = base64.b64decode(self._page.evaluate("picture()").partition(",")[2])
        return np.asarray(Image.open(io.BytesIO(data)).convert("RGB")) / 255


@contextmanager
def opened():
    browser, packages = installed()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser, args=FLAGS).new_page()
        yield Spark(page, packages)
