"""Train the second post's tied-weights autoencoder on MNIST, and draw what it learned.

train_tied
train_tied --rows 20000 --epochs 50 --scale 0.1
"""

from argparse import Namespace

from autoencoder_models.commands.terminal import Parser, count


def run(options: Namespace) -> None:
    from autoencoder_models.commands.recipes import train_tied

    train_tied(options)


def main() -> None:
    parser = Parser("train_tied", description=__doc__)
    parser.recipe_options(epochs=200, scale=0.0, output="tied.npz")
    parser.option("--rows", count, None, "random pictures to train on (default 5000)")
    parser.run(run)


if __name__ == "__main__":
    main()
