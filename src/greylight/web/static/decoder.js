// From a picture's bytes to something that a canvas can draw.

const PROFILE = "avc1.640028"; // H.264 High, which `video.py` writes
const COLORS = { primaries: "bt709", transfer: "iec61966-2-1", matrix: "smpte170m", fullRange: false };
const PATIENCE_MS = 4000; // a decoder that holds pictures back is of no use to a game
const SEQUENCE_PARAMETERS = 7; // a type of NAL unit

export class Decoder {
  #video = null;
  #awaited;
  #onStop;
  /** WebCodecs exists only in a secure context: on https, or on this computer. */
  worksForVideo = false;

  /** `onStop(works)` is called when the video needs a key frame, or cannot go on at all. */
  constructor(onStop) {
    this.#onStop = onStop;
  }

  async probe() {
    try {
      this.worksForVideo = (await VideoDecoder.isConfigSupported({ codec: PROFILE })).supported;
    } catch {}
  }

  /** Null for a picture that cannot be decoded. Close what it gives, before asking for another. */
  async decode({ codec, key, number }, data) {
    if (codec === "jpeg") return createImageBitmap(new Blob([data], { type: "image/jpeg" }));
    if (!this.worksForVideo || !(key || this.#video)) return null; // the host has been told
    let timer;
    try {
      if (key) this.#start(data);
      return await new Promise((resolve, reject) => {
        this.#awaited = { resolve, reject };
        timer = setTimeout(reject, PATIENCE_MS);
        const type = key ? "key" : "delta";
        this.#video.decode(new EncodedVideoChunk({ type, timestamp: number, data }));
      });
    } catch (error) {
      this.#stop(error);
      return null;
    } finally {
      clearTimeout(timer);
      this.#awaited = null;
    }
  }

  #start(keyFrame) {
    this.#close();
    this.#video = new VideoDecoder({
      output: (frame) => (this.#awaited ? this.#awaited.resolve(frame) : frame.close()),
      error: (error) => (this.#awaited ? this.#awaited.reject(error) : this.#stop(error)),
    });
    this.#video.configure({ codec: codecOf(keyFrame), colorSpace: COLORS, optimizeForLatency: true });
  }

  #stop(error) {
    this.#close();
    this.worksForVideo = error?.name === "QuotaExceededError"; // an idle decoder was taken back
    this.#onStop(this.worksForVideo);
  }

  #close() {
    if (this.#video && this.#video.state !== "closed") this.#video.close();
    this.#video = null;
  }
}

/** The profile and level that a key frame names. */
function codecOf(data) {
  const at = data.findIndex(
    (byte, i) => (byte & 31) === SEQUENCE_PARAMETERS && data[i - 1] === 1 && data[i - 2] === 0,
  );
  const digits = [...data.subarray(at + 1, at + 4)].map((byte) => byte.toString(16).padStart(2, "0"));
  return `avc1.${digits.join("")}`;
}
