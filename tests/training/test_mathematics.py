"""The networks and their training, against the oracle."""

import numpy as np
import oracle
import pytest
import tensorflow.compat.v1 as tf
import zoo
from numpy.testing import assert_allclose

import autoencoder_models as am
from autoencoder_models.training import batches, hardware, muon, precision

ORACLES = {
    "agn": oracle.agn,
    "plain": oracle.agn,
    "masking": oracle.agn,
    "tied": oracle.tied,
    "variational": oracle.variational,
    "deep_variational": oracle.deep_variational,
    "stacked": oracle.stacked,
    "stacked_tied": oracle.stacked_tied_sigmoid_sparse,
}


@pytest.fixture(params=[1, 3])
def shards(request, monkeypatch):
    monkeypatch.setattr(hardware, "shards", lambda *_: request.param)


@pytest.mark.parametrize("kind", ORACLES)
def test_forward_pass_cost_and_gradients(kind, rows):
    model = zoo.ALL[kind]()
    w = zoo.randomise(model)
    code, out, cost = ORACLES[kind](w, rows)
    assert_allclose(model.transform(rows), code, atol=1e-5)
    assert_allclose(model.reconstruct(rows), out, atol=1e-5)
    assert_allclose(model.generate(code), out, atol=1e-5)
    assert_allclose(model.calc_total_cost(rows), cost, rtol=1e-5)
    assert_allclose(model.sess.run(model.cost, {model.x: rows}), cost, rtol=1e-5)
    with model.graph.as_default():
        found = model.sess.run(tf.gradients(model.cost, list(model.weights.values())), {model.x: rows})
    for gradient, expected in zip(found, oracle.gradients(ORACLES[kind], w, rows).values(), strict=True):
        assert_allclose(gradient, expected, rtol=1e-4, atol=1e-3)


@pytest.mark.parametrize("kind", zoo.QUIET)
def test_adam_steps(kind, rows, shards):
    model = zoo.QUIET[kind]()
    steps = np.split(rows, 4)
    expected, costs = oracle.adam(ORACLES[kind], zoo.randomise(model), steps, [0.001] * 4)
    assert_allclose([model.partial_fit(batch) for batch in steps], costs, rtol=1e-5)
    for name, value in zoo.weights(model).items():
        assert_allclose(value, expected[name], atol=2e-6)


def test_warm_up_and_decay(rows):
    model = zoo.QUIET["stacked"](learning_rate=0.01, warmup_steps=2, decay_steps=4)
    rates = [0.005, 0.0075, 0.005, 0.0025, 0.0001, 0.01 * (1 - 5 / 20)]
    expected, _ = oracle.adam(oracle.stacked, zoo.randomise(model), [rows] * 6, rates)
    model.fit(rows, 5, 64)
    model.decay_until(20)
    model.partial_fit(rows)
    for name, value in zoo.weights(model).items():
        assert_allclose(value, expected[name], atol=1e-5)


@pytest.mark.parametrize("kind", zoo.QUIET)
def test_fit_is_partial_fit_on_the_same_batches(kind, rows, shards):
    whole, stepped = zoo.QUIET[kind](seed=3), zoo.QUIET[kind](seed=3)
    figures = whole.fit(rows, 3, 10)
    for epoch, figure in enumerate(figures):
        order = stepped.batch_order(rows.shape, 10, np.random.default_rng([3, 6 * epoch]))
        total = sum(stepped.partial_fit(rows[batch]) for batch in order)
        assert_allclose(figure, total / 64 * 10 if kind in ("agn", "plain") else total / 6, rtol=1e-6)
    for name, value in zoo.weights(whole).items():
        assert_allclose(value, zoo.weights(stepped)[name], atol=1e-6)


def test_start_weights():
    w = zoo.weights(am.AdditiveGaussianNoiseAutoencoder(784, 200, seed=0))
    assert_allclose(np.abs(w["w1"]).max(), np.sqrt(6 / 984), rtol=1e-3)
    assert_allclose([w["w1"].mean(), w["w1"].var()], [0, 2 / 984], atol=3e-4, rtol=0)
    assert_allclose(w["w1"].var(), 2 / 984, rtol=0.02)
    assert not any(w[name].any() for name in ("b1", "w2", "b2"))


def test_kinds_of_batches():
    rng = np.random.default_rng(0)
    assert batches.in_order((7, 1), 3, rng).tolist() == [[0, 1, 2], [3, 4, 5]]
    blocks = np.vstack([batches.random_blocks((7, 1), 3, rng) for _ in range(50)])
    assert set(blocks[:, 0]) == {0, 1, 2, 3, 4} and (np.diff(blocks) == 1).all()
    # Rows so wide that the data takes many windows: each row comes once, and each batch is well mixed.
    order = batches.shuffled((12_801, 2**15), 128, rng)
    assert len(np.unique(order)) == 12_800
    assert min(len(np.unique(batch // 1280)) for batch in order) >= 8


def transparent(model):
    """Make a model of equal sizes pass its corrupted input straight through."""
    model.set_weights(dict.fromkeys(["w1", "w2"], np.eye(model.n_input)))
    return model


def test_agn_noise_is_one_draw_a_batch_driven_by_the_placeholder():
    model = transparent(am.AdditiveGaussianNoiseAutoencoder(400, 400, tf.identity, scale=0.1, seed=0))
    x = np.zeros((5, 400))
    assert not model.sess.run(model.hidden, {model.x: x}).any()
    noise = model.sess.run(model.hidden, {model.x: x, model.scale: 2})
    assert (noise == noise[0]).all()
    assert_allclose(noise.std(), 2, rtol=0.1)


def test_noisy_cost_is_against_the_clean_rows(rows):
    model = zoo.NOISY["noisy_agn"]()
    zoo.randomise(model)
    out, cost = model.sess.run([model.reconstruction, model.cost], {model.x: rows, model.scale: 1})
    assert_allclose(cost, 0.5 * np.sum((out - rows) ** 2), rtol=1e-5)


@pytest.mark.parametrize("steps", [1, 20], ids=["fresh", "pooled"])
@pytest.mark.parametrize(("noise", "variance"), [({"noise": 0.5}, 0.25), ({"masking": 0.2}, 0.25)])
def test_training_noise_has_the_size_asked_for(steps, noise, variance, shards):
    model = transparent(am.StackedAutoencoder(100, [100], learning_rate=1e-12, seed=0, **noise))
    costs = model.fit(np.ones((steps * 100, 100)), epochs=2, batch_size=100)
    assert_allclose(costs, 0.5 * variance * 100 * 100, rtol=0.06)
    assert costs[0] != costs[1]


def test_noise_of_the_stacked_model_differs_by_row_and_by_column():
    model = transparent(am.StackedAutoencoder(2, [2], noise=[0, 3], seed=0))
    noise = model.sess.run(model.hidden, {model.x: np.zeros((5000, 2)), **model.noise_levels()})
    assert_allclose(noise.std(axis=0), [0, 3], rtol=0.05)


def test_masking_keeps_the_share_asked_for():
    model = transparent(am.MaskingNoiseAutoencoder(50, 50, tf.identity, dropout_probability=0.8, seed=0))
    masked = model.sess.run(model.hidden, {model.x: np.ones((200, 50)), **model.noise_levels()})
    assert set(np.unique(masked)) == {0, 1.25}
    assert_allclose(masked.mean(), 1, atol=0.02)


def test_variational_code_is_sampled_and_both_terms_are_summed(rows):
    model = zoo.NOISY["variational"](seed=0)
    w, x = zoo.randomise(model), np.tile(rows, (50, 1))
    code, cost = model.sess.run([model.hidden, model.cost], {model.x: x, **model.noise_levels()})
    assert_allclose(cost, oracle.variational(w, x, code)[2], rtol=1e-4)
    epsilon = (code - oracle.variational(w, x)[0]) / np.exp(0.5 * (x @ w["log_sigma_w1"] + w["log_sigma_b1"]))
    assert_allclose([epsilon.mean(), epsilon.std()], [0, 1], atol=0.03)


def test_bfloat16_ends_near_float32(digits, monkeypatch):
    monkeypatch.setattr(precision, "has_bfloat16", lambda: True)  # TensorFlow emulates it elsewhere
    X = digits[0][:2000].reshape(2000, -1) / 255
    exact, rough = (
        am.Autoencoder(784, 32, seed=0, precision=p).fit(X, 5)[-1] for p in ("float32", "bfloat16")
    )
    assert exact != rough
    assert_allclose(rough, exact, rtol=0.03)


def test_bfloat16_without_its_instructions_says_so_and_uses_float32(rows, monkeypatch):
    monkeypatch.setattr(precision, "has_bfloat16", lambda: False)
    with pytest.warns(RuntimeWarning, match="no bfloat16 instructions"):
        model = zoo.QUIET["agn"](seed=0, precision="bfloat16")
    assert model.fit(rows, 2, 8) == zoo.QUIET["agn"](seed=0).fit(rows, 2, 8)


def test_a_deep_variational_model_samples_what_it_saw():
    rng = np.random.default_rng(0)
    patterns = np.kron(np.eye(3), np.ones(8))
    model = am.VariationalAutoencoder(24, 2, tf.train.AdamOptimizer(0.01), [32], "sigmoid", seed=0)
    model.fit(patterns[rng.integers(3, size=640)], epochs=40, batch_size=64)
    distances = np.abs(model.sample(200)[:, None] - patterns).mean(axis=2)
    assert np.median(distances.min(axis=1)) < 0.02 and len(set(distances.argmin(axis=1))) == 3


def test_muon_gives_each_direction_a_step_of_about_one_size():
    rng = np.random.default_rng(0)
    left, right = np.linalg.qr(rng.normal(size=(20, 3)))[0], np.linalg.qr(rng.normal(size=(3, 3)))[0]
    found = muon.orthogonalise(tf.constant(left * [9, 3, 0.5] @ right, tf.float32)).numpy()
    assert_allclose(left.T @ found @ right.T, np.eye(3), atol=0.35)


@pytest.mark.parametrize("shape", [(7, 4), (4, 7), (2, 6, 5), (3, 3, 2, 4)], ids=str)
def test_muons_steps(shape):
    start, target = np.random.default_rng(0).normal(size=(2, *shape))
    with tf.Graph().as_default(), tf.Session() as session:
        weight, bias = tf.Variable(start, dtype=tf.float32), tf.Variable([1.0])
        cost = tf.reduce_sum((weight - target) ** 4) / 4 + bias[0]
        step = muon.MuonOptimizer(lambda: tf.constant(0.1), [weight]).minimize(cost)
        session.run(tf.global_variables_initializer())
        for _ in range(4):
            session.run(step)
        found, found_bias = session.run([weight, bias])
    assert_allclose(found, oracle.muon(start, lambda w: (w - target) ** 3, 4, 0.1), atol=1e-4)
    assert_allclose(found_bias, 1 - 4 * 0.1, atol=1e-4)  # Adam moves by its rate under a steady gradient
