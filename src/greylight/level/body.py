"""A player's size. The survey makes room for it, and the world moves it."""

PLAYER_HEIGHT_M = 1.8
PLAYER_RADIUS_M = 0.3
EYE_HEIGHT_M = 1.6
