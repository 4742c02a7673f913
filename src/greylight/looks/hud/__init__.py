"""The HUD: a layer of its own, which every look copies over its picture unchanged."""


def hud_layer(size, pose):  # type: ignore
    import numpy as np

    from greylight.looks.hud.layout import hud_of
    from greylight.scene.snapshot import Snapshot

    hud, layer = hud_of(size, pose, Snapshot()), np.zeros((size[1], size[0], 4), np.uint8)
    hud.paint(layer[..., :3])
    layer[..., 3] = hud.mask() * 255
    return layer
