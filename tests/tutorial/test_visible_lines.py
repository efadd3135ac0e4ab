"""The line that one reads in agn.py or tied.py is the line that runs."""

import inspect
from pathlib import Path

import numpy as np
import pytest
import zoo

from autoencoder_models.training.session import Session


@pytest.mark.parametrize(
    ("kind", "file", "methods"),
    [
        (
            "noisy_agn",
            "agn.py",
            {"calc_total_cost": "cost", "transform": "hidden", "generate": "reconstruction"},
        ),
        ("noisy_tied", "tied.py", {"encode": "hidden", "decode": "reconstruction"}),
    ],
)
def test_each_method_is_one_run_of_the_posts_tensors(kind, file, methods, rows, monkeypatch):
    model, runs, real = zoo.ALL[kind](), [], Session.run
    model.weight_values()  # opens the session

    def run(session, fetches, feed):
        runs.append((Path(inspect.stack()[1].filename).name, fetches))
        return real(session, fetches, feed)

    monkeypatch.setattr(Session, "run", run)
    model.partial_fit(rows)
    assert runs == [(file, (model.cost, model.optimizer))]
    for method, tensor in (methods | {"reconstruct": "reconstruction"}).items():
        runs.clear()
        getattr(model, method)(rows[:, :5] if method in ("generate", "decode") else rows)
        assert runs == [(file, getattr(model, tensor))]


@pytest.mark.parametrize("kind", ["noisy_agn", "noisy_tied", "masking"])
def test_noise_that_is_fed_by_hand_is_new_at_each_run(kind, rows):
    model = zoo.ALL[kind](seed=0)
    first, second = (model.sess.run(model.hidden, {model.x: rows, **model.noise_levels()}) for _ in range(2))
    assert not np.array_equal(first, second)
