"""What makes an .onnx file one of ours: its header, and a digest of all its bytes. Needs no ONNX library."""

import hashlib
from pathlib import Path

HEADER_KEY = "autoencoder_models"
DIGEST_KEY = "sha256"
DIGEST_LETTERS = 64
# The digest is the value of the last metadata entry, and so the file's last bytes.
DIGEST_ENTRY = b"\x0a%c%b\x12%c" % (len(DIGEST_KEY), DIGEST_KEY.encode(), DIGEST_LETTERS)
MAX_BYTES = 2**31  # ONNX's own limit


def is_onnx(path: str | Path) -> bool:
    """By its name."""
    return Path(path).suffix.lower() == ".onnx"


def add_digest(model: bytes) -> bytes:
    """The model, with its digest in place of the stand-in that it ends with."""
    body = model[:-DIGEST_LETTERS]
    assert body.endswith(DIGEST_ENTRY)
    return body + hashlib.sha256(body).hexdigest().encode()


def read(path: str | Path) -> bytes:
    """The file's bytes, if they are as `autoencoder export` wrote them."""
    model = Path(path).read_bytes() if Path(path).stat().st_size <= MAX_BYTES else b""
    if not model[:-DIGEST_LETTERS].endswith(DIGEST_ENTRY):
        raise ValueError(f"{path}: not a model that `autoencoder export` wrote, or a damaged one")
    if add_digest(model) != model:
        raise ValueError(f"{path}: it is damaged, was changed, or points to outside data; export it again")
    return model
