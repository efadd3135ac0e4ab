"""Train the first post's additive Gaussian noise autoencoder on MNIST, and draw what it learned.

train_agn
train_agn --epochs 5 --hidden 64 --seed 1
"""

from argparse import Namespace

from autoencoder_models.commands.terminal import Parser


def run(options: Namespace) -> None:
    from autoencoder_models.commands.recipes import train_agn

    train_agn(options)


def main() -> None:
    parser = Parser("train_agn", description=__doc__)
    parser.recipe_options(epochs=20, scale=0.01, output="agn.npz")
    parser.run(run)


if __name__ == "__main__":
    main()
