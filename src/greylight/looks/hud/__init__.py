"""The HUD: a layer of its own, which every look copies over its picture unchanged."""
