"""What was found in the images, in words."""

import numpy as np

from .finding.findings import Findings
from .finding.model import NoiseModel

SAME_LEVEL = 1.25  # deviations within this factor are given as one


def describe_findings(findings: list[Findings], white: float) -> list[str]:
    """A line for each kind of noise. Levels are shares of white, as --noise takes them, and in own units."""

    def in_how_many(count: int) -> str:
        return "" if count == len(findings) else f" in {count:,} of {len(findings):,} images"

    noises = [found.noise for found in findings if found.noise]
    lines = []
    for is_white in (True, False):
        if kind := [noise for noise in noises if noise.is_white == is_white]:
            level = describe_level([noise.typical for noise in kind], white)
            lines.append(f"Found noise of {level}{in_how_many(len(kind))}: {', '.join(_traits(kind))}")
    if shares := [found.speckle.share for found in findings if found.speckle]:
        share = f"{100 * min(shares):.2g}% of the pixels or more"
        lines.append(f"Found speckle or hot pixels{in_how_many(len(shares))}, on {share}")
    if n_clean := sum(not (found.noise or found.speckle) for found in findings):
        stay = "so the images stay as they are" if n_clean != 1 else "so that one stays as it is"
        lines.append(f"Found next to no noise{in_how_many(n_clean)}, {stay}")
    return lines


def describe_level(deviations: list[float], white: float) -> str:
    """One deviation, or their range."""
    low, high = min(deviations), max(deviations)
    ends = [low, high] if high > SAME_LEVEL * low else [float(np.mean(deviations))]
    words = " to ".join(f"{end:.3g}" for end in ends)
    return (
        words if white == 1 else f"{words} ({' to '.join(f'{end * white:.3g}' for end in ends)} of {white:g})"
    )


def _traits(noises: list[NoiseModel]) -> list[str]:
    """Those that most of them have."""

    def most(have_it: list[bool]) -> bool:
        return 2 * sum(have_it) > len(have_it)

    traits = ["different in each pixel" if noises[0].is_white else "shared by neighbouring pixels"]
    if most([noise.grows_with_brightness for noise in noises]):
        traits.append("growing with brightness")
    if most([noise.is_white and noise.clipped for noise in noises]):
        traits.append("clipped at black and white")
    if most([noise.jpeg_quality is not None for noise in noises]):
        traits.append("compressed by JPEG")
    return traits
