"""The figure that stands for a player: its body, and how a `PlayerPose` and a tick pose it."""
