"""Replays: `Recorder` writes one, `Replay` opens it, and `Playback` plays and checks it."""
