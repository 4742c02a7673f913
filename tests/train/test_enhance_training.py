import numpy as np
import pytest
from engine_frames import pipeline, walk

torch = pytest.importorskip("torch", reason="needs the train extra")

from greylight.looks.enhance.bounce import enhance_network  # noqa: E402
from greylight.looks.enhance.hints import FEATURES, Hints  # noqa: E402
from greylight.train.enhance.examples import trace_level  # noqa: E402
from greylight.train.enhance.training import Recipe, broad_error, train_enhance  # noqa: E402
from greylight.train.examples import FIRST_SEED  # noqa: E402


def test_the_shipped_network_beats_its_hints_on_levels_that_it_never_saw():
    stacks = np.concatenate([trace_level(seed - FIRST_SEED, paths=4) for seed in (11, 12, 13)])
    features, hints, known = np.split(stacks.astype(np.float32), [FEATURES, FEATURES + 3], axis=1)
    refine = enhance_network(None)
    refined = np.array([refine(Hints(*pair, None)) for pair in zip(features, hints, strict=True)])
    ours, alone = (broad_error(torch.tensor(b), torch.tensor(known)) for b in (refined, hints))
    assert (10 * torch.log10(alone / ours)).mean() > 1.5


def test_training_writes_weights_that_enhance_runs(tmp_path):
    train_enhance(tmp_path, Recipe(levels=2, paths=2, steps=3, batch=2), lambda *_: None, "cpu")
    passes = walk(1)[0].passes()
    ours, shipped = (pipeline(models=folder)(passes).light for folder in (tmp_path, None))
    assert not np.array_equal(ours, shipped)
    assert ours.mean() == pytest.approx(shipped.mean(), rel=0.3)
