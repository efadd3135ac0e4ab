"""Settings, optimizers and divergence."""

import gc
import multiprocessing
import subprocess
import sys
import weakref

import numpy as np
import pytest
import tensorflow
import tensorflow.compat.v1 as tf
from numpy.testing import assert_allclose, assert_array_equal

import autoencoder_models as am
from autoencoder_models import AdditiveGaussianNoiseAutoencoder as AGN
from autoencoder_models.training import hardware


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


@pytest.mark.parametrize(("answer", "epochs"), [(np.True_, 1), (np.False_, 3), (7, 3)])
def test_only_a_truth_value_from_on_epoch_stops_the_run(rows, answer, epochs):
    assert len(AGN(12, 5).fit(rows, 3, 8, on_epoch=lambda *_: answer)) == epochs


@pytest.mark.parametrize("name", ["softplus", "sigmoid", "tanh", "relu", "elu", "silu"])
def test_tensorflow_2s_activations_can_be_saved(name, rows, tmp_path):
    function = getattr(tensorflow.nn, name)
    model = AGN(12, 5, function)
    model.save(tmp_path / "model.npz")
    expected = function(rows @ model.getWeights())
    assert_allclose(am.load_model(tmp_path / "model.npz").transform(rows), expected, atol=1e-6)


class Penalised(AGN):
    def equations(self, x, weights, noise):
        hidden, reconstruction, cost = super().equations(x, weights, noise)
        return hidden, reconstruction, cost + 100 * tf.nn.l2_loss(weights["w1"])


@pytest.mark.parametrize(
    "make",
    [
        lambda: AGN(12, 5, tensorflow.nn.gelu),
        lambda: AGN(12, 5, tf.nn.leaky_relu, tf.train.RMSPropOptimizer(0.01)),
        lambda: Penalised(12, 5),
    ],
)
def test_save_weights_keeps_what_save_refuses(make, rows, tmp_path):
    model, other, path = make(), make(), tmp_path / "weights.npz"
    model.fit(rows, 2, 8)
    with pytest.raises(ValueError, match="save_weights"):
        model.save(path)
    model.save_weights(path)
    other.load_weights(path)
    assert_array_equal(other.reconstruct(rows), model.reconstruct(rows))
    for unlike in (AGN(12, 6), am.TiedAutoencoder(12, 5)):
        with pytest.raises(ValueError, match="do not fit this network"):
            unlike.load_weights(path)


def test_a_penalty_counts_once_however_many_rows_and_cores():
    X = np.random.default_rng(0).random((2000, 784))
    plain, penalised = AGN(784, 200, scale=0, seed=0), Penalised(784, 200, scale=0, seed=0)
    penalty = 50 * np.sum(plain.getWeights() ** 2)
    assert penalised.calc_total_cost(X) - plain.calc_total_cost(X) == pytest.approx(penalty, rel=0.01)
    assert penalised.partial_fit(X) - plain.partial_fit(X) == pytest.approx(penalty, rel=0.01)


def test_a_new_cost_that_training_would_ignore_is_refused():
    model = AGN(12, 5)
    with model.graph.as_default(), pytest.raises(AttributeError, match="override the method `equations`"):
        model.cost = model.cost + 1


@pytest.mark.parametrize("in_lambda", [False, True])
def test_a_rate_decays_with_the_global_step(in_lambda, rows):
    def halving():
        return tf.train.exponential_decay(1e-4, tf.train.get_or_create_global_step(), 1, 0.5)

    rate = (lambda: halving()) if in_lambda else halving()
    model = AGN(12, 5, optimizer=tf.train.AdamOptimizer(rate), scale=0)
    model.fit(rows, 1, 16)
    # Adam moves a weight whose gradient is steady by the rate.
    assert_allclose(model.weight_values()["b2"], 1e-4 * (1 + 1 / 2 + 1 / 4 + 1 / 8), rtol=0.06)


def test_a_decay_is_refused_where_it_would_do_nothing():
    with pytest.raises(ValueError, match="optimizer of yours"):
        am.StackedAutoencoder(12, [5], optimizer=tf.train.AdamOptimizer()).decay_until(9)


def test_a_model_with_silu_frees_its_graph(rows):
    with am.StackedAutoencoder(12, [8, 5], tf.nn.silu) as model:
        model.fit(rows, 1, 8)
        graph = weakref.ref(model.graph)
    del model
    gc.collect()
    assert graph() is None


def test_the_users_thread_settings_are_obeyed(monkeypatch):
    monkeypatch.setattr(hardware, "cores", lambda: 8)
    assert hardware.shards(128, 300_000) == 4
    monkeypatch.setenv("TF_NUM_INTEROP_THREADS", "1")
    monkeypatch.setattr(tf.config.threading, "get_intra_op_parallelism_threads", lambda: 3)
    config = hardware.session_config(10**7)
    assert (config.inter_op_parallelism_threads, config.intra_op_parallelism_threads) == (1, 3)
    assert hardware.shards(128, 300_000) == 1 and AGN(12, 5).threads == 1


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_worker_gets_an_error_that_names_spawn(rows):
    model = AGN(12, 5)
    model.partial_fit(rows)
    with multiprocessing.get_context("fork").Pool(1) as pool, pytest.raises(RuntimeError, match="spawn"):
        pool.apply_async(model.transform, [rows]).get(timeout=60)


def test_a_keras_layer_inside_equations_is_named():
    class WithKeras(AGN):
        def equations(self, x, weights, noise):
            return super().equations(tensorflow.keras.layers.Dense(12)(x), weights, noise)

    with pytest.raises(TypeError, match="Keras layer.*initialize_weights"):
        WithKeras(12, 5)
