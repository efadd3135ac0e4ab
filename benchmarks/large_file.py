"""Time and private memory of the `autoencoder` command on 60,000 and 600,000 rows. Linux; 4 GB of disk.

The files are MNIST sorted by digit. A shuffled copy of the smaller one shows that the order does no harm.
"""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from autoencoder_models.io import mnist

COMMANDS = [
    "fit rows.npy -o model.npz --epochs 2 --seed 0",
    "encode model.npz rows.npy -o codes.npy",
    "decode model.npz codes.npy -o out.npy",
    "denoise model.npz rows.npy -o out.npy",
    "score model.npz rows.npy -o scores.csv",
]


def measure(line, folder):
    start, peak = time.perf_counter(), 0
    words = [Path(sys.executable).with_name("autoencoder"), *line.split()]
    with subprocess.Popen(words, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        while process.poll() is None:
            found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            peak = max(peak, int(found[1]) if found else 0)
            time.sleep(0.02)
        last_line = process.stdout.read().splitlines()[-1].strip()
    return f"{time.perf_counter() - start:.1f} s, {peak / 1024:,.0f} MB; {last_line}"


if __name__ == "__main__":
    pictures, labels = mnist.read_part(None, "train")
    by_digit = np.argsort(labels)
    for name, order in {"mixed": np.arange(60_000), "sorted": by_digit, "large": by_digit.repeat(10)}.items():
        with tempfile.TemporaryDirectory() as folder:
            np.save(Path(folder, "rows.npy"), mnist.to_rows(pictures[order]))
            for line in COMMANDS[: 1 if name == "mixed" else None]:
                print(f"{len(order):,} rows, {name}, {line.split()[0]}: {measure(line, folder)}", flush=True)
