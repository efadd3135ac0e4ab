"""Train the first post's additive Gaussian noise autoencoder on MNIST, and draw what it learned.

train_agn
train_agn --fast
train_agn --epochs 5 --hidden 64 --seed 1
"""

from autoencoder_models.cli.options import RecipeOptions
from autoencoder_models.cli.terminal import Parser, save_picture, say
from autoencoder_models.support.quiet import import_tensorflow_quietly


def train(options: RecipeOptions) -> None:
    """The post's script, from top to bottom. Imports wait until here, so that --help is quick."""
    import numpy as np

    from autoencoder_models import get_random_block_from_data, read_data_sets, standard_scale
    from autoencoder_models.cli import recipes
    from autoencoder_models.plots import charts, grids
    from autoencoder_models.preprocessing import Scaler

    recipes.check_outputs(options.output, ["agn_cost.png", "agn_filters.png", "comparison.png"])

    # The data, with each pixel standardised by the training set's mean and deviation.
    mnist = read_data_sets(options.data)
    X_train, X_test = standard_scale(mnist.train.images, mnist.test.images)
    n_samples = mnist.train.num_examples
    batch_size = options.batch_size

    # The model.
    import_tensorflow_quietly()
    import tensorflow.compat.v1 as tf

    from autoencoder_models import AdditiveGaussianNoiseAutoencoder

    autoencoder = AdditiveGaussianNoiseAutoencoder(
        n_input=X_train.shape[1],
        n_hidden=options.hidden,
        transfer_function=tf.nn.softplus,
        optimizer=tf.train.AdamOptimizer(learning_rate=options.learning_rate),
        scale=options.scale,
        seed=options.seed,
        precision=options.precision,
    )

    # The training: a step on each of an epoch's random blocks.
    costs = []

    def record(epoch: int, avg_cost: float) -> None:
        costs.append(avg_cost)
        say(f"Epoch: {epoch + 1:04d} cost= {avg_cost:.9f}")

    if options.fast or options.precision == "bfloat16":
        autoencoder.fit(X_train, options.epochs, batch_size, on_epoch=record)
    else:
        np.random.seed(autoencoder.seed % 2**32)
        for epoch in range(options.epochs):
            avg_cost = 0.0
            for _ in range(max(1, n_samples // batch_size)):
                batch_xs = get_random_block_from_data(X_train, batch_size)
                cost = autoencoder.partial_fit(batch_xs)
                avg_cost += cost / n_samples * batch_size
            record(epoch, avg_cost)

    say(f"Total cost: {autoencoder.calc_total_cost(X_test):.1f}")

    # The post ends here. The rest brings the rebuilt test digits back to pixels, saves, and draws.
    autoencoder.scaler = Scaler.standard(mnist.train.images)
    rebuilt = autoencoder.scaler.inverse_transform(autoencoder.reconstruct(X_test), "float32")
    original, shape = mnist.test.images, mnist.test.picture_shape
    recipes.print_psnr(rebuilt, original)
    recipes.save_model(autoencoder, options.output, shape, original)
    save_picture(charts.cost_curve({"cost": costs}), recipes.IMAGE_DIR / "agn_cost.png")
    save_picture(charts.filters(autoencoder.getWeights(), shape), recipes.IMAGE_DIR / "agn_filters.png")
    save_picture(grids.comparison(original, rebuilt, shape), recipes.IMAGE_DIR / "comparison.png")


def main() -> None:
    """The command `train_agn`."""
    parser = Parser("train_agn", description=__doc__)
    parser.recipe_options(epochs=20, scale=0.01, output="agn.npz")
    parser.add_argument("--fast", action="store_true", help="train with `fit`, as bfloat16 always does")
    parser.run(train, RecipeOptions)


if __name__ == "__main__":
    main()
