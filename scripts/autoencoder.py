"""Autoencoders on your own data: a CSV or TSV table, a .npy or IDX array, or a folder of small pictures.

autoencoder fit table.csv -o model.npz --code-size 3
autoencoder encode model.npz table.csv -o codes.csv
autoencoder fit photos -o model.npz --task denoise --noise 0.2 --size 32x32
autoencoder denoise model.npz noisy_photos -o clean_photos
autoencoder fit table.csv -o model.npz --task detect --ignore id
autoencoder score model.npz table.csv -o scores.csv
"""

import re
from argparse import ArgumentTypeError, Namespace
from importlib import import_module

from autoencoder_models.commands.terminal import Parser, amount, count

OUTPUTS = {
    "fit": ("train a model, and compare it with PCA", "the model file, MODEL.npz"),
    "encode": ("rows or pictures to codes", "a .npy or .csv file"),
    "decode": ("codes to rows or pictures", "a .npy or .csv file, or a folder for PNGs"),
    "denoise": ("clean copies of rows or pictures", "a .npy or .csv file, or a folder for PNGs"),
    "score": ("each row's error, whether it is an outlier, and its worst column", "a .csv file"),
    "export": ("the model as a TensorFlow SavedModel", "a folder"),
}


def size(text: str) -> list[int]:
    if not re.fullmatch(r"[1-9]\d{0,3}[xX×][1-9]\d{0,3}", text):
        raise ArgumentTypeError(f"it must be a width and a height, such as 32x32, not {text!r}")
    return [int(side) for side in re.findall(r"\d+", text)]


def add_fit_options(parser: Parser) -> None:
    parser.add_argument("--task", choices=["reduce", "denoise", "detect"], help="(default reduce)")
    parser.option("--code-size", count, None, "numbers in a code (default: chosen from the data)")
    parser.option("--noise", amount, None, "its deviation, in the data's units; pictures are 0 to 1", "S")
    parser.option("--epochs", count, None, "train exactly this many, or this many more, with no early stop")
    parser.add_argument(
        "--ignore", nargs="+", action="extend", metavar="COLUMN", help="not to use as features"
    )
    parser.add_argument("--resume", action="store_true", help="train on, with the settings in the model file")
    parser.training_options()


def run(options: Namespace) -> None:
    module = import_module(f"autoencoder_models.commands.{'fit' if options.command == 'fit' else 'apply'}")
    getattr(module, options.command)(options)


def main() -> None:
    parser = Parser("autoencoder", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True, parser_class=Parser)
    for name, (purpose, output) in OUTPUTS.items():
        command = commands.add_parser(name, help=purpose, description=purpose)
        if name != "fit":
            command.add_argument("model", metavar="MODEL", help="any model file")
        if name != "export":
            command.add_argument("data", metavar="CODES" if name == "decode" else "DATA")
        command.add_argument("-o", "--output", required=True, metavar="OUT", help=output)
        if name == "fit":
            add_fit_options(command)
        if name not in ("decode", "export"):
            pictures = command.add_mutually_exclusive_group()
            pictures.add_argument("--size", type=size, metavar="WxH", help="resize each picture")
            pictures.add_argument(
                "--as-digit", action="store_true", help="prepare each picture as an MNIST digit"
            )
    parser.run(run)


if __name__ == "__main__":
    main()
