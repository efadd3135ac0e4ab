"""What a denoiser learns from: parts of the images, with the noise that each has or with its partner."""

import math
import warnings
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from ...io.images.pairs import ImagePairs
from ...schema.images import ImageSchema
from .finding import findings, speckle
from .finding.findings import Findings
from .finding.model import NoiseModel
from .patches import PatchCutter
from .shifts import find_shift

MAX_POOLED = 500  # small images, which tell their noise together
MORE_OF_PAIRS = 2  # times the pixels are held, as their noise cannot be drawn anew
HELD_OUT_SHARE, MAX_HELD_OUT = 0.1, 12
MIN_PAIRS_TO_HOLD_OUT = 5  # of fewer, a strip of each is held out
HELD_OUT_STRIP = 0.2


@dataclass
class Examples:
    """Patches in the network's units and channels. A pair's has the noisy channels first."""

    patches: list[np.ndarray] = field(default_factory=list)
    pair_names: list[str] = field(default_factory=list)  # one for each patch
    # Of noisy images:
    findings: list[Findings] = field(default_factory=list)  # one for each image
    noises: list[NoiseModel | None] = field(default_factory=list)  # one for each patch

    @property
    def are_pairs(self) -> bool:
        """Whether each patch has its target."""
        return bool(self.pair_names)

    def split(self, holds_out: bool, seed: int) -> tuple[list[np.ndarray], dict[str, list[np.ndarray]]]:
        """The patches of pairs to train on; and by name, those that are held out."""
        by_name = defaultdict(list)
        for name, patch in zip(self.pair_names, self.patches, strict=True):
            by_name[name].append(patch)
        if not holds_out:
            return self.patches, {}
        if len(by_name) >= MIN_PAIRS_TO_HOLD_OUT:
            n_held = min(math.ceil(HELD_OUT_SHARE * len(by_name)), MAX_HELD_OUT)
            names = np.random.default_rng(seed).choice(list(by_name), n_held, replace=False).tolist()
            held = {name: by_name.pop(name) for name in names}
            return [patch for own in by_name.values() for patch in own], held
        training, held = [], {}
        for name, own in by_name.items():
            n_rows = [math.ceil((1 - HELD_OUT_STRIP) * len(patch)) for patch in own]
            training += [patch[:n] for patch, n in zip(own, n_rows, strict=True)]
            if strips := [patch[n:] for patch, n in zip(own, n_rows, strict=True) if n < len(patch)]:
                held[f"{name}, a strip"] = strips
        return training, held


def from_clean_images(schema: ImageSchema, images: Collection[np.ndarray], seed: int) -> Examples:
    """The patches alone."""
    cutter = PatchCutter(schema, len(images), seed)
    chosen = (image for index, image in enumerate(images) if index in cutter.chosen)
    return Examples([patch for image in chosen for patch in cutter.cut(image)])


def from_noisy_images(
    schema: ImageSchema, images: Collection[np.ndarray], seed: int, wants_noise: bool
) -> Examples:
    """Each image is examined, and its speckle repaired. Small ones are examined together."""
    cutter, examples = PatchCutter(schema, len(images), seed), Examples()
    small = defaultdict(list)

    def add(image: np.ndarray, found: Findings) -> None:
        patches = cutter.cut(image)
        examples.findings.append(found)
        examples.patches += [
            speckle.repair(patch, found.speckle) if found.speckle else patch for patch in patches
        ]
        examples.noises += [found.noise] * len(patches)

    for index, image in enumerate(images):
        if index not in cutter.chosen:
            continue
        values, is_bytes = schema.encode(image).values, image.dtype == np.uint8
        if image.shape[0] * image.shape[1] >= findings.MIN_PIXELS:
            add(image, findings.examine(findings.sample_parts(values), is_bytes, wants_noise))
        else:
            small[values[:1].shape[2], is_bytes].append(image)
    for (_, is_bytes), group in small.items():
        parts = [schema.encode(image).values[:] for image in group[:MAX_POOLED]]
        found = findings.examine(parts, is_bytes, wants_noise)
        for image in group:
            add(image, found)
    if wants_noise and all(min(patch.shape[:2]) < findings.MIN_SIDE for patch in examples.patches):
        side = findings.MIN_SIDE
        raise ValueError(
            f"images under {side}x{side} are too small to tell their noise: state it with --noise"
        )
    return examples


def from_pairs(schema: ImageSchema, pairs: ImagePairs, seed: int) -> Examples:
    """A shifted pair would teach blur, and is left out."""
    cutter, examples = PatchCutter(schema, len(pairs), seed, MORE_OF_PAIRS), Examples()
    shifted = []
    for index, (name, noisy, clean) in enumerate(pairs):
        if index not in cutter.chosen:
            continue
        if shift := find_shift(noisy, clean):
            shifted.append(
                f"{name} is shifted against its partner, by {shift[0]} pixels across and {shift[1]} down"
            )
            continue
        patches = cutter.cut(noisy, clean)
        examples.patches += patches
        examples.pair_names += [name] * len(patches)
    if shifted:
        more = f", and so are {len(shifted) - 1} more" if len(shifted) > 1 else ""
        if not examples.patches:
            raise ValueError(f"{shifted[0]}{more}: align the pairs first")
        warnings.warn(f"{shifted[0]}{more}: left out", stacklevel=2)
    return examples
