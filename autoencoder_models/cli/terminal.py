"""What all commands share: argument types, one-line errors, a quiet TensorFlow. Quick to import."""

import argparse
import io
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn, TypeVar

from ..support import checks

if TYPE_CHECKING:
    from pathlib import Path

    from matplotlib.figure import Figure
    from PIL.Image import Image
    from tqdm import tqdm

Options = TypeVar("Options")

USERS_MISTAKES = (ValueError, OSError, FloatingPointError, MemoryError)
INTERRUPTED = 130


class Parser(argparse.ArgumentParser):
    """An argument parser whose errors are one line, and which runs the command."""

    def __init__(self, prog: str, description: str | None = None, **options: bool) -> None:
        layout = argparse.RawDescriptionHelpFormatter
        super().__init__(prog, description=description, formatter_class=layout, **options)  # type: ignore[arg-type]

    def error(self, message: str) -> NoReturn:
        """One line, in place of the whole usage."""
        self.exit(2, f"{self.prog}: {message} (see --help)\n")

    def option(
        self, flag: str, kind: Callable[[str], object], default: object, text: str, metavar: str = "N"
    ) -> None:
        """An option with a value, whose help says its default."""
        text += "" if default is None else f" (default {default})"
        self.add_argument(flag, type=kind, default=default, help=text, metavar=metavar)

    def training_options(self, precision: str | None = "float32") -> None:
        """--seed and --precision."""
        self.option("--seed", _checked(int, checks.whole, least=0), None, "repeat a run exactly")
        choices = ["float32", "bfloat16"]
        self.add_argument("--precision", choices=choices, default=precision, help="of training's products")

    def recipe_options(self, epochs: int, scale: float, output: str) -> None:
        """The options of both posts' recipes."""
        self.option("--epochs", count, epochs, "passes over the data")
        self.option("--batch-size", count, 128, "rows in a step")
        self.option("--hidden", count, 200, "numbers in a code")
        self.option("--scale", level, scale, "deviation of the training noise", "S")
        self.option("--learning-rate", amount, 0.001, "of Adam", "RATE")
        self.option("--output", str, output, "the model file to write", "FILE")
        self.data_option()
        self.training_options()

    def data_option(self) -> None:
        """--data."""
        self.option("--data", str, None, "a folder shaped like MNIST, to use in its place", "DIR")

    def run(self, command: Callable[[Options], None], options_class: Callable[..., Options]) -> None:
        """Run the command. A user's mistake ends it with one line and no traceback."""
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # for a name that the terminal cannot show
        options = options_class(**vars(self.parse_args()))
        os.environ.pop("MPLBACKEND", None)  # we draw without a backend, but matplotlib would check it
        warnings.formatwarning = lambda message, *_, **__: f"{self.prog}: {message}\n"  # type: ignore[assignment]
        try:
            with _terminated_as_interrupted():
                command(options)
        except KeyboardInterrupt as stop:
            self.exit(INTERRUPTED, f"{self.prog}: {str(stop) or 'interrupted'}\n")
        except USERS_MISTAKES as error:
            self.exit(1, f"{self.prog}: {_cause(error)}\n")
        except Exception as error:
            if type(error).__name__ != "ResourceExhaustedError":  # TensorFlow's, which may not be imported
                raise
            self.exit(1, f"{self.prog}: out of memory: use a smaller model, or fewer columns\n")


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    cause = " ".join(str(error).splitlines())
    return f"out of memory. {cause}" if isinstance(error, MemoryError) else cause


@contextmanager
def _terminated_as_interrupted() -> Iterator[None]:
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, usual)


def say(line: str) -> None:
    """Print a line now. If nobody reads any more, as after `| head`, the work goes on without a word."""
    try:
        print(line, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def save_picture(picture: "Figure | Image", path: "Path") -> None:
    """Write a chart or a sheet, and say so."""
    from ..plots import writers

    writers.save(picture, path)
    say(f"Wrote {path}")


def save_chart(picture: "Figure | Image", path: "Path") -> None:
    """The same beside an output, whose work is not to fail for it: where we may not write, only say so."""
    from ..io.outputs import may_replace

    try:
        if not may_replace(path):
            raise OSError(f"{path} is there already, and is no chart of ours")
        save_picture(picture, path)
    except OSError as error:
        say(f"Drew no chart: {_cause(error)}")


def _checked(parse: type, check: Callable[..., float], **limits: float) -> Callable[[str], float]:
    def convert(text: str) -> float:
        try:
            value = parse(text)
        except ValueError:
            value = text
        try:
            return check("it", value, **limits)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert


count = _checked(int, checks.whole)
amount = _checked(float, checks.positive)
level = _checked(float, checks.positive, or_zero=True)
share = _checked(float, checks.positive, most=0.5)
fraction = _checked(float, checks.positive, or_zero=True, most=1)


def progress(total: int, unit: str) -> "tqdm":
    """A bar on stderr, if that is a terminal."""
    from tqdm import tqdm

    return tqdm(total=total, unit=f" {unit}", disable=None, leave=False)
