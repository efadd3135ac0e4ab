"""Settings, optimizers and divergence."""

import subprocess
import sys

import numpy as np
import pytest
import tensorflow
import tensorflow.compat.v1 as tf

import autoencoder_models as am
from autoencoder_models import AdditiveGaussianNoiseAutoencoder as AGN


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: AGN(0, 5), "n_input"),
        (lambda: AGN(12, 2.5), "n_hidden"),
        (lambda: AGN(784, 10**9), "past the limit"),
        (lambda: AGN(12, True), "n_hidden"),
        (lambda: AGN(12, 5, scale=-1), "scale"),
        (lambda: AGN(12, 5, seed=-1), "seed"),
        (lambda: AGN(12, 5, precision="half"), "precision"),
        (lambda: AGN(12, 5, "relu"), "transfer_function"),
        (lambda: AGN(12, 5, optimizer=tensorflow.keras.optimizers.Adam()), "Keras"),
        (lambda: AGN(12, 5, optimizer=tf.train.AdamOptimizer(-0.1)), "learning rate"),
        (lambda: am.TiedAutoencoder((28, 28), 5, 0.001), "input_shape"),
        (lambda: am.TiedAutoencoder(12, 5, np.nan), "lr"),
        (lambda: am.MaskingNoiseAutoencoder(12, 5, dropout_probability=0), "dropout_probability"),
        (lambda: am.StackedAutoencoder(12, []), "layer_sizes"),
        (lambda: am.StackedAutoencoder(12, [5], noise=[1, 2]), "12 columns"),
        (lambda: am.StackedAutoencoder(12, [5], masking=1), "masking"),
        (
            lambda: am.StackedAutoencoder(12, [5], optimizer=tf.train.AdamOptimizer(), decay_steps=9),
            "not both",
        ),
        (lambda: am.StackedAutoencoder(1, [1], output="sigmoid").partial_fit([[255]]), r"\[0, 1\]"),
    ],
)
def test_bad_settings_are_named(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()


@pytest.mark.parametrize(
    "kind", [tf.train.AdamOptimizer, tf.train.RMSPropOptimizer, tf.train.AdagradOptimizer]
)
def test_models_can_share_the_callers_optimizer(kind, rows):
    optimizer = kind(0.01)
    first, second = (AGN(12, 5, lambda z: z * tf.sigmoid(z), optimizer, seed=0) for _ in range(2))
    costs = first.fit(rows, 5, 8)
    assert costs[-1] < costs[0] and second.fit(rows, 5, 8) == costs


def test_the_posts_own_training_op_takes_the_same_step(rows):
    by_hand, model = AGN(12, 5, scale=0, seed=0), AGN(12, 5, scale=0, seed=0)
    for _ in range(3):
        cost, _ = by_hand.sess.run((by_hand.cost, by_hand.optimizer), {by_hand.x: rows})
        assert cost == pytest.approx(model.partial_fit(rows), rel=1e-6)


def test_a_diverged_model_stops_with_a_hint_and_is_not_saved(rows, tmp_path):
    model = AGN(12, 5)
    with pytest.raises(FloatingPointError, match="lower the learning rate"):
        model.fit(rows * 1e30, 3, 8)
    with pytest.raises(ValueError, match="diverged"):
        model.save(tmp_path / "model.npz")
    assert not any(tmp_path.iterdir())


def test_on_epoch_can_stop_the_run(rows):
    assert len(AGN(12, 5).fit(rows, 9, 8, on_epoch=lambda epoch, cost: epoch == 2)) == 3


def test_works_for_readers_who_turn_tensorflow_2_off():
    program = """if True:
        import numpy as np, tensorflow.compat.v1 as tf
        from autoencoder_models import TiedAutoencoder
        train = lambda: TiedAutoencoder(4, 2, 0.01, scale=0.1, seed=0).fit(np.eye(4).repeat(10, 0), 3, 4)
        before = train()
        tf.disable_v2_behavior()
        np.testing.assert_allclose(train(), before, rtol=1e-6)
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
