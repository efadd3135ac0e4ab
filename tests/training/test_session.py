"""Our session's quick `run` is `tf.Session.run`."""

import numpy as np
import pytest
import tensorflow.compat.v1 as tf
import zoo


@pytest.fixture
def model():
    model = zoo.QUIET["agn"]()
    zoo.randomise(model)
    return model


def test_any_fetch_gives_what_tensorflows_own_run_gives(model, rows):
    w1, step = model.weights["w1"], model.step.initializer
    for fetches in [
        model.cost,
        [model.hidden, step],
        (model.cost, model.cost),
        {"w": w1},
        "x:0",
        model.x,
        [],
    ]:
        for X in (rows, rows[:1].astype(float), rows.tolist()):
            found, expected = (
                model.sess.run(fetches, {model.x: X}),
                tf.Session.run(model.sess, fetches, {model.x: X}),
            )
            assert type(found) is type(expected)
            np.testing.assert_equal(found, expected)


def test_a_mistake_gets_tensorflows_own_error(model, rows):
    model.sess.run(model.cost, {model.x: rows})
    with pytest.raises(ValueError, match="Cannot feed value of shape"):
        model.sess.run(model.cost, {model.x: rows[:, :3]})
    with pytest.raises(ValueError, match="not an element of this graph"):
        model.sess.run(zoo.QUIET["agn"]().cost, {model.x: rows})
