"""Early stopping."""

import numpy as np

from .network import Network

MIN_Z_SCORE = 1.5  # of a gain over the start. Among many epochs, one will beat it on a few rows by chance
MIN_PATIENCE = 10  # epochs


class BestWeights:
    """Remembers the weights with the least error on the validation rows. Those at the start count too."""

    def __init__(self, network: Network, row_errors: np.ndarray, epochs: int) -> None:
        self.network = network
        self.patience = max(MIN_PATIENCE, epochs // 2)
        self.at_start = row_errors
        self.lowest_error = row_errors.mean()
        self.weights = network.weight_values()
        self.beat_the_start = False
        self.epochs_waited = 0

    def should_stop(self, row_errors: np.ndarray) -> bool:
        """Call after each epoch. True once half the planned epochs have passed without a better one."""
        gains = self.at_start - row_errors
        standard_error = gains.std() / np.sqrt(len(gains))
        self.epochs_waited += 1
        if row_errors.mean() < self.lowest_error and gains.mean() > MIN_Z_SCORE * standard_error:
            self.lowest_error = row_errors.mean()
            self.weights = self.network.weight_values()
            self.beat_the_start = True
            self.epochs_waited = 0
        return self.epochs_waited >= self.patience
