"""The models' mathematics again, in NumPy float64, with nothing from the package.

Each model maps weights and rows to (code, reconstruction, cost). Gradients are central differences.
"""

import numpy as np


def softplus(z):
    return np.logaddexp(0, z)


def agn(w, x, noisy=None):
    code = softplus((x if noisy is None else noisy) @ w["w1"] + w["b1"])
    out = code @ w["w2"] + w["b2"]
    return code, out, 0.5 * np.sum((out - x) ** 2)


def tied(w, x):
    code = softplus(x @ w["w1"] + w["b1"])
    out = code @ w["w1"].T + w["b2"]
    return code, out, 0.1 * np.sum((x - out) ** 2)


def variational(w, x, code=None):
    mean = x @ w["w1"] + w["b1"]
    log_variance = x @ w["log_sigma_w1"] + w["log_sigma_b1"]
    code = mean if code is None else code
    out = code @ w["w2"] + w["b2"]
    divergence = -0.5 * np.sum(1 + log_variance - mean**2 - np.exp(log_variance))
    return code, out, 0.5 * np.sum((out - x) ** 2) + divergence


def stacked(w, x):
    code = np.maximum(x @ w["w1"] + w["b1"], 0) @ w["w2"] + w["b2"] + x @ w["shortcut_in"]
    out = np.maximum(code @ w["w3"] + w["b3"], 0) @ w["w4"] + w["b4"] + code @ w["shortcut_out"]
    return code, out, 0.5 * np.sum((out - x) ** 2)


def stacked_tied_sigmoid_sparse(w, x):
    code = np.tanh(x @ w["w1"] + w["b1"]) @ w["w2"] + w["b2"]
    out = 1 / (1 + np.exp(-(np.tanh(code @ w["w2"].T + w["b3"]) @ w["w1"].T + w["b4"])))
    entropy = -np.sum(x * np.log(out) + (1 - x) * np.log(1 - out))
    return code, out, entropy + 0.3 * np.sum(np.abs(code))


def gradients(model, w, x, h=1e-6):
    found = {name: np.zeros_like(value) for name, value in w.items()}
    for name, value in w.items():
        for index in np.ndindex(value.shape):
            nudge = np.zeros_like(value)
            nudge[index] = h
            above, below = (model({**w, name: value + sign * nudge}, x)[2] for sign in (1, -1))
            found[name][index] = (above - below) / (2 * h)
    return found


def adam(model, w, batches, rates):
    """TensorFlow 1's Adam. Returns the last weights and each batch's cost."""
    w, costs = dict(w), []
    m, v = dict.fromkeys(w, 0), dict.fromkeys(w, 0)
    for t, (x, rate) in enumerate(zip(batches, rates, strict=True), start=1):
        costs.append(model(w, x)[2])
        for name, g in gradients(model, w, x).items():
            m[name] = 0.9 * m[name] + 0.1 * g
            v[name] = 0.999 * v[name] + 0.001 * g**2
            step = rate * np.sqrt(1 - 0.999**t) / (1 - 0.9**t)
            w[name] = w[name] - step * m[name] / (np.sqrt(v[name]) + 1e-8)
    return w, costs
