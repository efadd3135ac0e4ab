"""The network and the training that suit each way to learn. docs/images.md has their results."""

from dataclasses import dataclass

import numpy as np

DEFAULT_NOISE = 0.1  # of white
LEARNING_RATE = 0.005
WARMUP_SHARE = 0.03


@dataclass(frozen=True)
class Recipe:
    """`epochs` are those for a megapixel. Few pixels are soon learned by heart, so fewer get fewer."""

    widths: tuple[int, ...]
    blocks: int
    crop: int
    batch_size: int
    epochs: int
    growth: float  # the power of the pixels by which the epochs grow
    min_epochs: int
    max_epochs: int
    paired_floor: float | None

    def epochs_for(self, patches: list[np.ndarray]) -> int:
        """By their pixels."""
        megapixels = sum(patch.shape[0] * patch.shape[1] for patch in patches) / 1e6
        return int(np.clip(self.epochs * megapixels**self.growth, self.min_epochs, self.max_epochs))


CLEAN_EXAMPLES = Recipe(
    widths=(32, 48),
    blocks=2,
    crop=48,
    batch_size=8,
    epochs=60,
    growth=1 / 2,
    min_epochs=5,
    max_epochs=100,
    paired_floor=None,
)
WHITE_NOISE = Recipe(
    widths=(32, 48),
    blocks=2,
    crop=48,
    batch_size=8,
    epochs=15,
    growth=1 / 4,
    min_epochs=8,
    max_epochs=30,
    paired_floor=0.1,
)
# A camera's colour noise comes in blotches, which take a third level to see.
CAMERA_NOISE = Recipe(
    widths=(32, 48, 64),
    blocks=1,
    crop=64,
    batch_size=6,
    epochs=22,
    growth=0.4,
    min_epochs=8,
    max_epochs=45,
    paired_floor=0.3,
)
# A real partner has noise of its own, which a larger batch averages out.
PAIRS = Recipe(
    widths=(32, 48, 64),
    blocks=1,
    crop=64,
    batch_size=20,
    epochs=12,
    growth=1 / 3,
    min_epochs=6,
    max_epochs=50,
    paired_floor=0.5,
)
