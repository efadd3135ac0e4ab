"""Train the second post's tied-weights autoencoder on MNIST, and draw what it learned.

train_tied
train_tied --rows 20000 --epochs 50 --scale 0.1
"""

from autoencoder_models.cli.options import RecipeOptions
from autoencoder_models.cli.terminal import Parser, count, save_picture, say
from autoencoder_models.support.quiet import import_tensorflow_quietly

TRAINING_ROWS = 5000
EPOCHS_TO_DISPLAY = 10
DIGITS_DRAWN = 10


def train(options: RecipeOptions) -> None:
    """The post's run, from top to bottom. Imports wait until here, so that --help is quick."""
    import numpy as np

    from autoencoder_models.cli import recipes
    from autoencoder_models.io.mnist import read_data_sets
    from autoencoder_models.plots import charts, grids
    from autoencoder_models.preprocessing import Scaler

    pictures = ["tied_cost.png", "tied_filters.png", "tied_comparison.png", "tied_digits.png"]
    recipes.check_outputs(options.output, pictures)

    # The data. The scaler sees all the training digits, and the model a random few of them.
    mnist = read_data_sets(options.data)
    test_images, shape = mnist.test.images, mnist.test.picture_shape
    images = np.vstack([mnist.validation.images, mnist.train.images])
    n_rows = options.rows or min(TRAINING_ROWS, len(images))
    if n_rows > len(images):
        raise ValueError(f"--rows {n_rows} is more than the {len(images)} training pictures")
    rng = np.random.default_rng(options.seed)
    scaler = Scaler.standard(images)
    X_train = scaler.transform(images[rng.choice(len(images), n_rows, replace=False)])
    del mnist, images  # makes room for TensorFlow

    # The model.
    import_tensorflow_quietly()
    from autoencoder_models.tied import TiedAutoencoder

    autoencoder = TiedAutoencoder(
        input_shape=X_train.shape[1],
        h1_size=options.hidden,
        lr=options.learning_rate,
        scale=options.scale,
        seed=options.seed,
        precision=options.precision,
    )

    # The training, on batches in order.
    def print_epoch(epoch: int, loss: float) -> None:
        if epoch % EPOCHS_TO_DISPLAY == 0:
            say(f"avg_loss at epoch {epoch} :{loss:f}")

    losses = autoencoder.fit(X_train, options.epochs, options.batch_size, on_epoch=print_epoch)

    # The test digits, encoded, decoded and brought back to pixels.
    codes = autoencoder.encode(scaler.transform(test_images))
    rebuilt = scaler.inverse_transform(autoencoder.decode(codes), "float32")
    recipes.print_psnr(rebuilt, test_images)

    # The model file, which carries the scaler, and the pictures.
    autoencoder.scaler = scaler
    recipes.save_model(autoencoder, options.output, shape, test_images)
    save_picture(charts.cost_curve({"loss": losses}, first_epoch=0), recipes.IMAGE_DIR / "tied_cost.png")
    save_picture(charts.filters(autoencoder.getWeights(), shape), recipes.IMAGE_DIR / "tied_filters.png")
    save_picture(grids.comparison(test_images, rebuilt, shape), recipes.IMAGE_DIR / "tied_comparison.png")

    # The post's own figure: random test digits above their reconstructions.
    chosen = rng.permutation(len(test_images))[:DIGITS_DRAWN]
    rows = {
        "original": test_images[chosen].reshape(-1, *shape),
        "rebuilt": rebuilt[chosen].reshape(-1, *shape),
    }
    save_picture(charts.picture_rows(rows), recipes.IMAGE_DIR / "tied_digits.png")


def main() -> None:
    """The command `train_tied`."""
    parser = Parser("train_tied", description=__doc__)
    parser.recipe_options(epochs=200, scale=0.0, output="tied.npz")
    parser.option("--rows", count, None, f"random pictures to train on (default {TRAINING_ROWS})")
    parser.run(train, RecipeOptions)


if __name__ == "__main__":
    main()
