"""Train the first post's additive Gaussian noise autoencoder on MNIST, and draw what it learned.

train_agn
train_agn --epochs 5 --hidden 64 --seed 1
"""

from argparse import Namespace

from autoencoder_models.cli.terminal import Parser, import_tensorflow_quietly, say


def train(options: Namespace) -> None:
    """The post's run, from top to bottom. Imports wait until here, so that --help is quick."""
    from autoencoder_models.cli import recipes
    from autoencoder_models.io.mnist import read_data_sets
    from autoencoder_models.plots import charts
    from autoencoder_models.preprocessing import Scaler

    recipes.check_outputs(options.output, ["agn_cost.png", "agn_filters.png", "comparison.png"])

    # The data, with each pixel standardised by the training set's mean and deviation.
    mnist = read_data_sets(options.data)
    test_images, shape = mnist.test.images, mnist.test.picture_shape
    scaler = Scaler.standard(mnist.train.images)
    X_train = scaler.transform(mnist.train.images)
    X_test = scaler.transform(test_images)
    del mnist  # makes room for TensorFlow

    # The model.
    import_tensorflow_quietly()
    import tensorflow.compat.v1 as tf

    from autoencoder_models.agn import AdditiveGaussianNoiseAutoencoder

    autoencoder = AdditiveGaussianNoiseAutoencoder(
        n_input=X_train.shape[1],
        n_hidden=options.hidden,
        transfer_function=tf.nn.softplus,
        optimizer=tf.train.AdamOptimizer(options.learning_rate),
        scale=options.scale,
        seed=options.seed,
        precision=options.precision,
    )

    # The training. `fit` is the post's loop of `partial_fit` on random blocks, run inside the graph.
    def print_epoch(epoch: int, cost: float) -> None:
        say(f"Epoch: {epoch + 1:04d} cost= {cost:.9f}")

    costs = autoencoder.fit(X_train, options.epochs, options.batch_size, on_epoch=print_epoch)
    del X_train  # makes room for the pictures
    say(f"Total cost: {autoencoder.calc_total_cost(X_test):.1f}")

    # The test digits, rebuilt and brought back to pixels.
    rebuilt = scaler.inverse_transform(autoencoder.reconstruct(X_test), "float32")
    recipes.print_psnr(rebuilt, test_images)

    # The model file, which carries the scaler, and the pictures.
    autoencoder.scaler = scaler
    recipes.save_model(autoencoder, options.output, shape, test_images)
    recipes.save_figure(charts.cost_curve({"cost": costs}), "agn_cost.png")
    recipes.save_figure(charts.filters(autoencoder.getWeights(), shape), "agn_filters.png")
    recipes.save_comparison(test_images, rebuilt, shape, "comparison.png")


def main() -> None:
    """The command `train_agn`."""
    parser = Parser("train_agn", description=__doc__)
    parser.recipe_options(epochs=20, scale=0.01, output="agn.npz")
    parser.run(train)


if __name__ == "__main__":
    main()
