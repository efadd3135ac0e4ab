"""Work on some rows alone, in ops that ONNX has too."""

import tensorflow.compat.v1 as tf


class Subset:
    """The places where a vector is true."""

    def __init__(self, is_chosen: tf.Tensor) -> None:
        # The first place is always taken too: not every runtime can reshape an empty tensor.
        self.indices = tf.pad(tf.cast(tf.where_v2(is_chosen)[:, 0], tf.int32), [(1, 0)])
        self._chosen = tf.cast(is_chosen, tf.int32)

    def take(self, values: tf.Tensor) -> tf.Tensor:
        """The chosen ones among these values or rows."""
        return tf.gather(values, self.indices)

    def put(self, results: tf.Tensor, others: tf.Tensor) -> tf.Tensor:
        """`others`, with the results for the chosen ones in their places."""
        n_all = tf.size(self._chosen)
        among_results = n_all + tf.cumsum(self._chosen)
        source = self._chosen * among_results + (1 - self._chosen) * tf.range(n_all)
        return tf.gather(tf.concat([others, results], axis=0), source)
