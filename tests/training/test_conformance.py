"""What every model promises."""

import pickle

import numpy as np
import pytest
import tensorflow.compat.v1 as tf
import zoo
from numpy.testing import assert_allclose, assert_array_equal

import autoencoder_models as am

OF_ROWS = zoo.ALL | zoo.TAKE_MISSING
EVERY_KIND = OF_ROWS | zoo.OF_IMAGES


@pytest.fixture(params=EVERY_KIND)
def kind(request):
    return request.param


@pytest.fixture
def make(kind):
    return EVERY_KIND[kind]


@pytest.fixture
def X(kind, rows):
    """Rows whose columns move together, with missing values where they are taken; or smooth crops."""
    X = 0.8 * rows[:, :1] + 0.2 * rows
    if kind in zoo.OF_IMAGES:
        return rows[:, :1, None] * np.ones((4, 4), np.float32)
    return np.where(rows > 0.95, np.nan, X) if kind in zoo.TAKE_MISSING else X


def test_learns_and_trains_on(make, X):
    with make(seed=0) as model:
        first, second = model.fit(X, epochs=10, batch_size=8), model.fit(X, 10, 8)
        assert len(first) == 10 and np.mean(second) < 0.95 * np.mean(first[:3])
        steps = model.steps_taken
        assert isinstance(model.partial_fit(X[:1]), float)
        assert model.steps_taken == steps + 1 == 20 * model.batches(X, 8).n_steps + 1
    with pytest.raises(RuntimeError, match="closed"):
        model.transform(X)


@pytest.mark.parametrize("kind", OF_ROWS)
def test_verbs_agree_and_add_no_noise(kind, make, rows):
    model = make()
    zoo.randomise(model)
    codes = model.transform(rows)
    assert codes.shape == (64, 5) and codes.dtype == np.float32
    assert_array_equal(model.transform(rows), codes)
    if kind not in ("multinoise", "imputing"):  # their answers do not come from the code alone
        assert_allclose(model.generate(codes), model.reconstruct(rows), atol=1e-6)
        assert model.generate().shape == (1, 12) and not np.array_equal(model.generate(), model.generate())
        assert model.getWeights().shape == (12, len(model.getBiases()))
    for same in (rows.tolist(), rows.astype(np.float64), np.asfortranarray(rows)):
        assert_array_equal(model.transform(same), codes)
    assert_array_equal(model.transform(np.ones((2, 12), int)), model.transform(np.ones((2, 12))))
    many = np.tile(rows, (2000, 1))  # several chunks
    assert_allclose(model.transform(many), np.tile(codes, (2000, 1)), atol=1e-5)
    assert_allclose(model.calc_total_cost(many), 2000 * model.calc_total_cost(rows), rtol=1e-4)


def test_a_seed_repeats_a_run_whether_or_not_it_is_scored(make, X):
    plain, scored = make(seed=7), make(seed=7)
    assert not zoo.same_weights(zoo.weights(plain), zoo.weights(make(seed=8)))
    expected = [*plain.fit(X, 2, 8), plain.partial_fit(X)]
    first = scored.fit(X, 1, 8)
    assert_array_equal(scored.reconstruct(X), scored.reconstruct(X))
    if hasattr(scored, "cost"):
        scored.generate(), scored.sess.run(scored.cost, {scored.x: X, **scored.noise_levels()})
    assert [*first, *scored.fit(X, 1, 8), scored.partial_fit(X)] == expected


def test_a_saved_or_pickled_model_is_the_same_model(make, X, tmp_path):
    model = make()
    model.fit(X, 2, 8)
    model.save(tmp_path / "model")
    copies = [am.load_model(tmp_path / "model"), pickle.loads(pickle.dumps(model))]
    expected = model.reconstruct(X), model.fit(X, 2, 8), model.partial_fit(X)
    for copy in copies:
        assert type(copy) is type(model)
        assert_array_equal(copy.reconstruct(X), expected[0])
        assert (copy.fit(X, 2, 8), copy.partial_fit(X)) == expected[1:]


@pytest.mark.parametrize("kind", zoo.OF_IMAGES)
def test_bad_images_are_named_and_change_nothing(make, X):
    model = make()
    before = zoo.weights(model)
    for bad, message in [
        (X * np.nan, "NaN"),
        (np.stack([X] * 3, axis=3), "images must be"),
        (X[:0], "images"),
    ]:
        for verb in [model.partial_fit, model.transform, model.reconstruct, model.fit]:
            with pytest.raises(ValueError, match=message):
                verb(bad)
    assert zoo.same_weights(before, zoo.weights(model))


@pytest.mark.parametrize("kind", OF_ROWS)
def test_bad_rows_are_named_and_change_nothing(make, rows):
    model = make()
    before = zoo.weights(model)
    values = [np.inf, 1e300] if model.takes_missing else [np.inf, 1e300, np.nan]
    last_bad = [np.vstack([rows, np.full((1, 12), value)]) for value in values]
    bad = [(X, "row 64, column 0") for X in last_bad]
    bad += [(rows[:, :11], "11 columns"), (rows[:0], "no rows"), ([], "no rows"), (rows[0], "2-D")]
    bad += [([["a"] * 12], "real numbers"), (rows + 1j, "real numbers"), ([[1], [1, 2]], "one length")]
    verbs = [model.partial_fit, model.transform, model.reconstruct, model.calc_total_cost]
    for X, message in bad:
        for verb in [*verbs, lambda X: model.fit(X, 1, 8)]:
            with pytest.raises(ValueError, match=message):
                verb(X)
    for epochs, batch_size, message in [
        (1, 65, "fewer than a batch"),
        (0, 8, "epochs"),
        (1, 2.5, "batch_size"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(rows, epochs, batch_size)
    with pytest.raises(ValueError, match="hidden has 12 columns"):
        model.generate(rows)
    assert zoo.same_weights(before, zoo.weights(model))


def test_leaves_eager_mode_the_default_graph_and_other_models_alone(make, X):
    operations = tf.get_default_graph().get_operations()
    first = make()
    before = zoo.weights(first)
    second = make()
    second.partial_fit(X)
    assert zoo.same_weights(before, zoo.weights(first))
    assert second.update_rule is not first.update_rule
    assert tf.executing_eagerly() and tf.get_default_graph().get_operations() == operations
    assert not any("cpu" in op.device.lower() for op in second.graph.get_operations())
