"""What all commands share: argument types, one-line errors, a quiet TensorFlow. Quick to import."""

import argparse
import os
import sys
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

from ..support import checks

if TYPE_CHECKING:
    from ..core.model import Model


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, **options: Any) -> None:
        super().__init__(prog, formatter_class=argparse.RawDescriptionHelpFormatter, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")

    def option(
        self, flag: str, kind: Callable[[str], Any], default: Any, text: str, metavar: str = "N"
    ) -> None:
        text += "" if default is None else f" (default {default})"
        self.add_argument(flag, type=kind, default=default, help=text, metavar=metavar)

    def training_options(self) -> None:
        self.option("--seed", _checked(int, checks.whole, least=0), None, "repeat a run exactly")
        self.add_argument(
            "--precision", choices=["float32", "bfloat16"], help="of training's matrix products"
        )

    def recipe_options(self, epochs: int, scale: float, output: str) -> None:
        self.option("--epochs", count, epochs, "passes over the data")
        self.option("--batch-size", count, 128, "rows in a step")
        self.option("--hidden", count, 200, "numbers in a code")
        self.option("--scale", level, scale, "deviation of the training noise", "S")
        self.option("--learning-rate", amount, 0.001, "of Adam", "RATE")
        self.option("--output", str, output, "the model file to write", "FILE")
        self.data_option()
        self.training_options()

    def data_option(self) -> None:
        self.option("--data", str, None, "a folder shaped like MNIST, to use in its place", "DIR")

    def run(self, command: Callable[[argparse.Namespace], None]) -> None:
        """Run the command. A user's mistake ends it with one line and no traceback."""
        arguments = self.parse_args()
        warnings.formatwarning = lambda message, *_, **__: f"{self.prog}: {message}\n"  # type: ignore[assignment]
        try:
            command(arguments)
        except KeyboardInterrupt as stop:
            self.exit(130, f"{self.prog}: {str(stop) or 'interrupted'}\n")
        except (ValueError, OSError, FloatingPointError, MemoryError) as error:
            cause = str(error) or "out of memory"
            if isinstance(error, OSError) and error.filename:
                cause = f"{error.filename}: {error.strerror}"
            self.exit(1, f"{self.prog}: {' '.join(cause.splitlines())}\n")


def _checked(parse: Callable[[str], Any], check: Callable[..., Any], **limits: Any) -> Callable[[str], Any]:
    def convert(text: str) -> Any:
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


def import_tensorflow_quietly() -> None:
    """The log level silences most of its start-up chatter. The rest is written straight to stderr."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    sys.stderr.flush()
    stderr = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            import tensorflow
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
    tensorflow.get_logger().setLevel("ERROR")


def open_model(path: str | os.PathLike[str]) -> "Model":
    os.stat(path)  # a mistyped name need not wait for TensorFlow
    import_tensorflow_quietly()
    from ..loading import load_model

    return load_model(path)


def progress(total: int, unit: str) -> Any:
    """A bar on stderr, if that is a terminal."""
    from tqdm import tqdm

    return tqdm(total=total, unit=f" {unit}", disable=None, leave=False)
