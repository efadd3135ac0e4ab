"""A whole task in one place: a linear autoencoder that fills missing values."""

from dataclasses import dataclass

import tensorflow.compat.v1 as tf

from autoencoder_models.runtime.predictor import Calibration
from autoencoder_models.runtime.row_outputs import RowOutputs
from autoencoder_models.runtime.tensorflow_backend import TensorFlowBackend
from autoencoder_models.schema.scaling import scaler_for
from autoencoder_models.tasks.row_estimator import RowEstimator
from autoencoder_models.tasks.task import Task
from autoencoder_models.training.dense import DenseNetwork
from autoencoder_models.training.run import TrainingRun
from autoencoder_models.training.trainer import Trainer

TASK = Task(
    name="toy",
    verb="impute",
    estimator=f"{__name__}:ToyImputer",
    networks=(f"{__name__}:ToyNetwork",),
    outputs=f"{__name__}:ToyOutputs",
    report=f"{__name__}:report",
)


class ToyNetwork(DenseNetwork):
    """Predicts each column from the others."""

    def __init__(self, n_input, seed=None, precision="float32"):
        super().__init__(n_input, n_input, seed, precision)
        with self.building():
            self.weights = {"w1": tf.Variable(tf.zeros([n_input, n_input]))}
            self.x = tf.placeholder(tf.float32, [None, n_input])
            self.update_rule = tf.train.AdamOptimizer(0.02)

    def equations(self, x, weights, noise):
        out = tf.matmul(x, weights["w1"] * (1 - tf.eye(self.n_input)))
        return out, out, tf.nn.l2_loss(out - x)

    def arguments(self):
        return {"n_input": self.n_input}


class ToyOutputs(RowOutputs):
    names = ("filled",)

    def predict_cells(self, one_hot, known):
        return self.network.autoencode(one_hot, self.weights)[1]


@dataclass
class ToySettings:
    widest_range: float


class ToyImputer(RowEstimator):
    settings_class = ToySettings

    def transform(self, X):
        return self.predictor_.predict("filled", X)

    def _build_model(self, schema, rows, statistics, seed, hold_out):
        network = ToyNetwork(schema.width, seed)
        network.scaler = scaler_for("standard", statistics, schema.n_numbers)
        self.settings_ = ToySettings(statistics.span.max())
        self.run_ = TrainingRun(seed, self.epochs or 20, batch_size=16)
        self.backend_ = TensorFlowBackend(ToyOutputs, network, schema, Calibration())

    def _train(self, values, on_epoch):
        Trainer(self.model_).follow(self.run_, self.scale_for_training(values), on_epoch)


def report(imputer, data):
    yield f"The widest range is {imputer.settings_.widest_range:g}"
