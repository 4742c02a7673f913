"""One rank of a `torchrun`, in a folder of its own. It runs each command that it is given, and
notes what it came to in `rank-N.json`."""

import json
import os
import signal
import sys
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import torch

from greylight.cli import main
from greylight.train import fitting, light, team
from greylight.train.upscale import pairs

STAGE = fitting.Stage("Training", steps=12, rate=0.5, cooling=0.5, seed=3)


def toy():
    """A network, and its loss on a random batch."""
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Conv2d(2, 16, 1), torch.nn.Conv2d(16, 2, 1))

    def loss():
        given = torch.randn(4, 2, 3, 3)
        return (network(given) - given.flip(1)).square().mean() / 10

    return network, loss


def weights(network):
    return torch.cat([values.detach().flatten() for values in network.parameters()])


def digest(tensors):
    flat = torch.cat([values.detach().flatten() for values in tensors if values is not None])
    return sha256(flat.numpy().tobytes()).hexdigest()


def fit_toy(name, at_step=lambda _: None):
    """The steps that this rank took, and its weights."""
    (network, loss), steps = toy(), []

    def progress(_stage, done, _total):
        steps.append(done)
        at_step(done)

    with suppress(KeyboardInterrupt, SystemExit), team.together():
        fitting.fit(network, loss, STAGE, Path(name), progress)
    return steps, weights(network).tolist()


def watch(notes):
    """Each stage's first gradient before it is shared, and its weights at the end."""
    follow, average = fitting.Learner.follow, fitting.Learner.average_gradients

    def averaging(learner):
        own = digest(values.grad for values in learner.network.parameters())
        notes.setdefault(learner.path.as_posix(), {"gradient": own})
        average(learner)

    def following(learner, *arguments):
        follow(learner, *arguments)
        notes[learner.path.as_posix()]["weights"] = digest(learner.network.parameters())

    fitting.Learner.follow, fitting.Learner.average_gradients = following, averaging


def run(commands):
    team.join()
    Path(own := f"rank-{team.rank()}").mkdir(exist_ok=True)
    os.chdir(own)

    def stop_the_second(done):
        if (team.rank(), done) == (1, 5):
            signal.raise_signal(signal.SIGTERM)

    notes = {"whole": fit_toy("whole.pt"), "cut": fit_toy("cut.pt", stop_the_second)}
    notes |= {"resumed": fit_toy("cut.pt"), "stages": {}, "statuses": []}
    watch(notes["stages"])
    pairs.SIZES, pairs.STYLES = ((192, 108),) * 2, ("clay",)
    torch.cuda.is_available = lambda: False
    if team.leads():
        light.choose_device = lambda _: torch.device("cpu")  # as if it alone had a GPU
    for command in commands:
        sys.argv = ["greylight", "train", *command.split()]
        try:
            main()
        except SystemExit as exit:
            notes["statuses"].append(exit.code)
    Path("..", f"{own}.json").write_text(json.dumps(notes))


if __name__ == "__main__":
    run(sys.argv[1:])
