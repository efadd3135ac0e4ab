"""A description of noise, from which more of the same can be drawn."""

from dataclasses import dataclass

import numpy as np

from .blocks import OPPONENT

SPECTRUM_SIDE = 16
FREQUENCIES = np.hypot(*np.indices((SPECTRUM_SIDE, SPECTRUM_SIDE)))  # in half waves across a block
RING_OF = np.digitize(FREQUENCIES, [0.5, 1.5, 2.5, 4, 6, 9, 13]) - 1  # a block's mean is in none
RINGS: list[np.ndarray] = [np.equal(RING_OF, ring) for ring in range(RING_OF.max() + 1)]
RING_FREQUENCIES = [FREQUENCIES[ring].mean() for ring in RINGS]
RING_SHARES = np.array([ring.mean() for ring in RINGS]) / np.mean(RING_OF >= 0)


@dataclass(eq=False)
class NoiseModel:
    """Gaussian noise. Brightness and deviations are shares of white."""

    brightness: np.ndarray  # some levels of it, rising
    deviations: np.ndarray  # at each, before any clipping
    typical: float  # the deviation over the whole image
    spectrum: np.ndarray  # relative deviations: a row for each opponent channel, and a column for each ring
    is_white: bool = True  # whether neighbouring pixels are independent
    clipped: bool = False  # at black and white
    jpeg_quality: int | None = None  # with which the noisy image was compressed

    @classmethod
    def white(cls, deviation: float, clipped: bool = False) -> "NoiseModel":
        """Of one level, and independent in each channel."""
        return cls(np.zeros(1), np.full(1, deviation), deviation, np.ones((3, len(RINGS))), clipped=clipped)

    def deviation_at(self, brightness: np.ndarray) -> np.ndarray:
        """For each of these values."""
        if np.ptp(self.deviations) == 0:
            return np.full(brightness.shape, self.deviations[0], np.float32)
        return np.interp(brightness, self.brightness, self.deviations).astype(np.float32)

    @property
    def grows_with_brightness(self) -> bool:
        """As the noise of counting photons does."""
        return self.is_white and bool(self.deviations[-1] > self.deviations[0])

    def draw(self, side: int, n_channels: int, rng: np.random.Generator) -> np.ndarray:
        """A square of noise with this spectrum, and a deviation of 1."""
        spectrum = self.spectrum[:n_channels]
        noise: np.ndarray = rng.standard_normal((len(spectrum), side, side), np.float32)
        if self.is_white:
            noise *= spectrum[:, :1, np.newaxis]
        else:
            cycles = np.hypot(np.fft.fftfreq(side)[:, np.newaxis], np.fft.rfftfreq(side))
            gains = [np.interp(2 * SPECTRUM_SIDE * cycles, RING_FREQUENCIES, row) for row in spectrum]
            noise = np.fft.irfft2(np.fft.rfft2(noise) * np.array(gains, np.float32), (side, side))
        noise = np.moveaxis(noise / noise.std(), 0, -1)
        return noise @ OPPONENT if len(spectrum) == 3 else noise.repeat(n_channels, axis=2)


def total_deviation(spectrum: np.ndarray) -> float:
    """That of a pixel, over all channels and frequencies."""
    return float(np.sqrt(np.mean(np.square(spectrum) @ RING_SHARES)))
