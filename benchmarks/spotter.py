"""A judge of whether a picture shows an opponent. It learns from ViZDoom's frames alone, and is
given nothing but pixels."""

import numpy as np
import torch
from torch import nn

from greylight.looks.dream.casting import first_hit
from greylight.looks.dream.guide import lens_of, to_screen
from greylight.scene.poses import poses_of

FRAMES_EACH, STEPS, BATCH = 100, 2500, 32
UPRIGHT_M, FALLEN_M = (0.3, 0.9, 1.6), (0.15,)  # heights of the points that are looked for


def in_sight(episode, moment, dead=True):
    """Geometry's answer: whether a ray reaches the feet, middle or head of anyone in the frame.

    With `dead=False`, only the living count.
    """
    header, guider = episode.shard.header, episode.guider
    lens = lens_of(moment.camera(header.fov), header.size)
    poses = poses_of(guider.level, moment.snapshot, None, moment.eye)
    solids, matrix = guider.solids(moment.snapshot, poses), to_screen(lens)
    for player in poses.figures:
        for height in UPRIGHT_M if player.alive else FALLEN_M * dead:
            way = np.add(player.position, (0, height, 0)) - moment.eye
            x, y, depth = matrix @ way
            framed = 0 < x < header.size[0] * depth and 0 < y < header.size[1] * depth
            if framed and first_hit(solids, moment.eye, tuple(way.tolist()))[1] > 1:
                return True
    return False


class Spotter(nn.Module):
    def __init__(self):
        super().__init__()
        layers = []
        for inputs, outputs, stride in (
            (3, 16, 2),
            (16, 32, 2),
            (32, 32, 1),
            (32, 48, 2),
            (48, 48, 1),
        ):
            layers += [nn.Conv2d(inputs, outputs, 3, stride, 1), nn.BatchNorm2d(outputs), nn.ReLU()]
        self.layers = nn.Sequential(*layers, nn.Conv2d(48, 1, 1))

    def forward(self, pictures):
        """From (B, H, W, 3) between 0 and 1 to (B,) log odds."""
        return self.layers(pictures.permute(0, 3, 1, 2).sqrt()).flatten(1).logsumexp(1) - 6

    @torch.inference_mode()
    def sees(self, picture):
        return bool(self(torch.from_numpy(np.ascontiguousarray(picture))[None]) > 0)


def trained_spotter(episodes, path):
    """`episodes` is called only if `path` does not hold one yet."""
    torch.manual_seed(0)
    spotter = Spotter().to(memory_format=torch.channels_last)
    if not path.exists():
        chosen = [
            (episode, number)
            for episode in episodes()
            for number in np.linspace(0, len(episode.shard) - 1, FRAMES_EACH, dtype=int)
        ]
        pictures = torch.from_numpy(np.stack([e.shard.image(n) for e, n in chosen]))
        answers = torch.tensor([float(in_sight(e, e.shard.moment(n))) for e, n in chosen])
        optimiser = torch.optim.AdamW(spotter.parameters(), weight_decay=0.05)
        rate = torch.optim.lr_scheduler.OneCycleLR(optimiser, 8e-3, total_steps=STEPS)
        for step in range(STEPS):
            batch = torch.randint(len(answers), (BATCH,))
            odds = spotter((pictures[batch].flip(2) if step % 2 else pictures[batch]) / 255)
            optimiser.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(odds, answers[batch]).backward()
            optimiser.step()
            rate.step()
        torch.save(spotter.state_dict(), path)
    spotter.load_state_dict(torch.load(path, weights_only=True))
    return spotter.eval()
