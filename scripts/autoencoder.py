"""Autoencoders on your own data: a table, an array, or images.

Given no MODEL, a command first fits one on DATA:

autoencoder score table.csv -o scores.csv
autoencoder impute table.csv -o filled.csv
autoencoder encode table.csv -o codes.csv --code-size 3
autoencoder denoise photos -o clean

`fit` keeps the model, and reports how it does:

autoencoder fit table.csv -o model.npz --task detect --ignore target
autoencoder score model.npz new_rows.csv -o scores.csv
"""

import codecs
import re
from argparse import ArgumentTypeError, BooleanOptionalAction
from pkgutil import resolve_name
from typing import Any

from autoencoder_models.cli.options import PARAMETER_OF, SCHEMA_OPTIONS, Options, flag
from autoencoder_models.cli.terminal import Parser, amount, count, fraction, share
from autoencoder_models.tasks import TASKS

TABLE = "a .csv, .tsv, .parquet or .xlsx file"
COMMANDS = {  # the module that has it, its purpose, and its output
    "fit": ("fit", "train a model, save it, and report how it does", "the model file, MODEL.npz"),
    "encode": ("apply", "rows or images to codes", f"a .npy file, or {TABLE}"),
    "decode": ("decode", "codes to rows or pictures", f"a .npy file, {TABLE}, or a folder"),
    "denoise": ("apply", "clean copies of rows or pictures", f"a .npy file, {TABLE}, or a folder"),
    "impute": ("impute", "a table with its missing values filled", f"a .npy file, or {TABLE}"),
    "score": ("score", "each row's error, whether it is an outlier, and why", TABLE),
    "export": ("export", "the model, to run without this package", "a folder for a SavedModel, or FILE.onnx"),
}
COLUMN_OPTIONS = {
    "ignore": "pass these columns through, unlearned",
    "numbers": "learn these columns as numbers, whatever they look like",
    "categories": "learn these columns as categories",
}


def size(text: str) -> tuple[int, int]:
    """A width and a height."""
    found = re.fullmatch(r"([1-9]\d{0,3})[xX×]([1-9]\d{0,3})", text)
    if not found:
        raise ArgumentTypeError(f"it must be a width and a height, such as 32x32, not {text!r}")
    return int(found[1]), int(found[2])


def code_size(text: str) -> float:
    """A count, or a share of the variance."""
    return amount(text) if re.fullmatch(r"0?\.\d+", text) else count(text)


def contamination(text: str) -> float | str:
    """The word auto, or a share."""
    return text if text == "auto" else share(text)


def encoding(text: str) -> str:
    """A name that Python knows."""
    try:
        "".encode(text)
    except LookupError:
        raise ArgumentTypeError(f"it must be an encoding, such as cp1252 or utf-16, not {text!r}") from None
    return codecs.lookup(text).name


def add_reading_options(parser: Parser, images: bool) -> None:
    """How to read DATA."""
    parser.add_argument("--header", action=BooleanOptionalAction, help="whether a table has a header row")
    parser.add_argument(
        "--decimal", choices=[".", ","], metavar="MARK", help="a table's decimal mark: . or ,"
    )
    parser.option("--encoding", encoding, None, "a text file's, if it is not UTF-8", "NAME")
    parser.option("--sheet", str, None, "a workbook's, if not its first visible one", "NAME")
    if images:
        either = parser.add_mutually_exclusive_group()
        either.add_argument("--size", type=size, metavar="WxH", help="resize each image")
        either.add_argument("--as-digit", action="store_true", help="prepare each image as an MNIST digit")


def add_fitting_options(parser: Parser, task_options: set[str]) -> None:
    """What DATA means, and how to learn it. Of the options that only some tasks take, it gets these."""
    for name, text in COLUMN_OPTIONS.items():
        parser.add_argument(f"--{name}", nargs="+", action="extend", metavar="COLUMN", help=text)
    text = "the marks or numbers that mean missing, in place of the usual ones"
    parser.add_argument("--missing", nargs="+", action="extend", metavar="MARK", help=text)
    parser.option(
        "--label", str, None, "pass this column through, and colour a map of the codes by it", "COLUMN"
    )
    parser.option("--shape", size, None, "each row is an image of this size", "WxH")
    if "code_size" in task_options:
        parser.option("--code-size", code_size, None, "numbers in a code, or a share of the variance: 0.95")
    if "noise" in task_options:
        parser.option("--noise", amount, None, "its deviation, in the data's units; images are 0 to 1", "S")
    if "contamination" in task_options:
        parser.option("--contamination", contamination, None, "the share to flag (default auto)", "SHARE")
    if "novelty" in task_options:
        parser.add_argument("--novelty", action="store_true", help="the rows to fit on have no outliers")
    parser.option("--epochs", count, None, "train exactly this many, or this many more, with no early stop")
    parser.training_options(precision=None)


def add_filling_options(parser: Parser) -> None:
    """What `impute` writes."""
    parser.option("--draws", count, None, "for inference: so many random copies, with a column `draw`")
    parser.add_argument("--mark", action="store_true", help="add columns that say which cells were filled")
    text = "also fill a column in a group of rows that never has a value of it"
    parser.add_argument("--fill-all", action="store_true", help=text)


def parse_options(model: str | None = None, data: str | None = "", **others: Any) -> Options:
    """Where MODEL is left out, argparse has taken DATA for it."""
    return Options(data=str(model), **others) if data is None else Options(model=model, data=data, **others)


def run(options: Options) -> None:
    """Hand over to the command's module, which is imported only now."""
    fitting = options.given([*PARAMETER_OF, *SCHEMA_OPTIONS])
    if options.draws:
        fitting.pop("seed", None)  # it is the draws' too
    if options.model and fitting:
        raise ValueError(f"{flag(next(iter(fitting)))} is for fitting, but MODEL is fitted already")
    module, _, _ = COMMANDS[options.command]
    resolve_name(f"autoencoder_models.cli.{module}:{options.command}")(options)


def main() -> None:
    """The command `autoencoder`."""
    parser = Parser("autoencoder", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True, parser_class=Parser)
    for name, (_, purpose, output) in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose)
        can_fit = name not in ("decode", "export")
        if name != "fit":
            text = "a model file" + "; without one, a model is fitted on DATA" * can_fit
            command.add_argument("model", metavar="MODEL", help=text)
        if name != "export":
            data = command.add_argument("data", metavar="CODES" if name == "decode" else "DATA")
        if name != "fit" and can_fit:
            data.required = False  # nargs="?" would fail where an option stands between the two
            command.usage = f"autoencoder {name} [MODEL] DATA -o OUT [options]"
        command.add_argument("-o", "--output", required=True, metavar="OUT", help=output)
        if name == "fit":
            choices = list(dict.fromkeys(task.name for task in TASKS))
            command.add_argument("--task", choices=choices, help="(default reduce)")
            command.add_argument("--noisy", action="store_true", help="DATA has the noise in it already")
            command.option("--clean", str, None, "images that show how those of DATA should look", "CLEAN")
            command.add_argument("--resume", action="store_true", help="train on, with the file's settings")
        if name == "denoise":
            command.option("--strength", fraction, None, "from 0 to 1: blend the result with DATA", "SHARE")
        if name == "impute":
            add_filling_options(command)
        if name != "export":
            add_reading_options(command, images=can_fit and name != "impute")
        if can_fit:
            tasks = [task for task in TASKS if name in ("fit", task.verb)]
            add_fitting_options(command, {option for task in tasks for option in task.options})
    parser.run(run, parse_options)


if __name__ == "__main__":
    main()
