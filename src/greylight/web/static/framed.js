// The play page as the editor's 3D view, in a frame beside the map.

const isFramed = window !== parent;
document.body.classList.toggle("framed", isFramed);

export const frame = {
  isFramed,
  /** `news` has any of `isPlaying`, `isDirecting`, and `isLeft`, which hands the keys back. */
  tell(news) {
    if (isFramed) parent.postMessage(news, location.origin);
  },
  /** `heard` is given what the editor says: so far only `closesArt`. */
  listen(heard) {
    addEventListener("message", ({ source, origin, data }) => {
      if (isFramed && source === parent && origin === location.origin) heard(data);
    });
  },
  leave() {
    if (isFramed) document.exitPointerLock?.();
    this.tell({ isLeft: true });
  },
};

addEventListener("keydown", (event) => {
  if (!isFramed || !(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "s") return;
  event.preventDefault();
  frame.tell({ wantsSave: true });
});
