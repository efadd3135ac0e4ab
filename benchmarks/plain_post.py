"""The first post's recipe, written plainly: a feed and a `sess.run` for each batch, and default threads."""

import numpy as np
import tensorflow.compat.v1 as tf
from sklearn.preprocessing import StandardScaler

from autoencoder_models import read_data_sets


def build():
    with tf.Graph().as_default():
        x = tf.placeholder(tf.float32, [None, 784])
        w1 = tf.Variable(tf.glorot_uniform_initializer()([784, 200]))
        b1, w2, b2 = (tf.Variable(tf.zeros(shape)) for shape in ([200], [200, 784], [784]))
        hidden = tf.nn.softplus(tf.matmul(x + 0.01 * tf.random_normal([784]), w1) + b1)
        cost = 0.5 * tf.reduce_sum(tf.pow(tf.matmul(hidden, w2) + b2 - x, 2.0))
        update = tf.train.AdamOptimizer(0.001).minimize(cost)
        session = tf.Session()
        session.run(tf.global_variables_initializer())
    return lambda X: session.run([cost, update], {x: X})[0], lambda X: session.run(cost, {x: X})


if __name__ == "__main__":
    mnist = read_data_sets()
    scaler = StandardScaler().fit(mnist.train.images)
    train, test = scaler.transform(mnist.train.images), scaler.transform(mnist.test.images)
    step, total_cost = build()
    for epoch in range(20):
        starts = np.random.randint(len(train) - 128, size=len(train) // 128)
        print(epoch + 1, sum(step(train[start : start + 128]) for start in starts) / len(train) * 128)
    print(total_cost(test))
