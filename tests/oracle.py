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


def cross_entropy(out, x):
    return -np.sum(x * np.log(out) + (1 - x) * np.log(1 - out))


def deep_variational(w, x):
    features = np.maximum(x @ w["w1"] + w["b1"], 0)
    mean, log_variance = features @ w["w2"] + w["b2"], features @ w["log_sigma_w1"] + w["log_sigma_b1"]
    out = 1 / (1 + np.exp(-(np.maximum(mean @ w["w3"] + w["b3"], 0) @ w["w4"] + w["b4"])))
    return mean, out, cross_entropy(out, x) - 0.5 * np.sum(1 + log_variance - mean**2 - np.exp(log_variance))


def stacked(w, x):
    code = np.maximum(x @ w["w1"] + w["b1"], 0) @ w["w2"] + w["b2"] + x @ w["shortcut_in"]
    out = np.maximum(code @ w["w3"] + w["b3"], 0) @ w["w4"] + w["b4"] + code @ w["shortcut_out"]
    return code, out, 0.5 * np.sum((out - x) ** 2)


def stacked_tied_sigmoid_sparse(w, x):
    code = np.tanh(x @ w["w1"] + w["b1"]) @ w["w2"] + w["b2"]
    out = 1 / (1 + np.exp(-(np.tanh(code @ w["w2"].T + w["b3"]) @ w["w1"].T + w["b4"])))
    return code, out, cross_entropy(out, x) + 0.3 * np.sum(np.abs(code))


def silu(z):
    return z / (1 + np.exp(-z))


def softmax(z):
    return np.exp(z) / np.exp(z).sum(axis=-1, keepdims=True)


def wide(x):
    """Two numbers and a category of three labels, with zeros for a gap; and which of those are known."""
    known = ~np.isnan(x)[:, [0, 1, 2, 2, 2]]
    return np.c_[np.nan_to_num(x[:, :2]), x[:, 2:] == np.arange(3)], known


def mixed(w, x):
    def through(rows):
        code, out, _ = stacked(w, rows)
        return code, np.c_[out[:, :2], softmax(out[:, 2:])]

    rows, known = wide(x)
    code, out = through(np.where(known, rows, through(rows)[1]))
    cost = 0.5 * np.sum((known * (out - rows) ** 2)[:, :2]) - np.sum(rows[:, 2:] * np.log(out[:, 2:]))
    return code, out, cost


def multinoise_errors(w, x, noise, levels):
    rows, known = wide(x)
    errors = 0
    for level in levels:
        variance = np.array([noise * level] * 2 + [0.6 * max(level, 1)] * 3) ** 2
        trust = known / (1 + variance)
        inputs = np.c_[rows * np.sqrt(trust), np.isnan(x), np.full(len(x), np.log(level))]
        code = np.maximum(inputs @ w["w1"] + w["b1"], 0) @ w["w2"] + w["b2"]
        correction = np.maximum(code @ w["w3"] + w["b3"], 0) @ w["w4"] + w["b4"]
        numbers = (trust * rows + np.sqrt(1 - trust) * correction - rows) ** 2 / (1 - trust)
        chances = softmax((rows / variance + correction)[:, 2:])
        errors = errors + np.c_[numbers[:, :2], -2 * np.sum(rows[:, 2:] * np.log(chances), axis=1)]
    return errors * known[:, :3] / len(levels)


def imputing(w, x, edges):
    def normalised(z):
        return z / np.sqrt(np.mean(z**2, axis=-1, keepdims=True) + 1e-6)

    rows, known = wide(x)
    ramps = [
        np.interp(rows[:, column], own[piece : piece + 2], [-1, 1]) * known[:, column]
        for column, own in enumerate(edges)
        for piece in range(len(own) - 1)
    ]
    hidden = np.column_stack([rows, np.isnan(x), *ramps]) @ w["w1"] + w["b1"]
    hidden = hidden + silu(normalised(hidden) @ w["w2"] + w["b2"]) @ w["w3"] + w["b3"]
    out = normalised(hidden) @ w["w_out"] + w["b_out"]
    return np.c_[out[..., :2].mean(axis=0), softmax(out[..., 2:]).mean(axis=0)]


def convolutional(w, picture, centre, spread, noise):
    """Of two levels, for one picture of shape (height, width, channels)."""

    def convolved(x, name):
        kernel = w[f"w_{name}"]
        side, (height, width) = len(kernel), x.shape[:2]
        around = np.pad(x, [(side // 2,) * 2, (side // 2,) * 2, (0, 0)])
        taps = (around[i : i + height, j : j + width] @ kernel[i, j] for i, j in np.ndindex(side, side))
        return sum(taps) + w[f"b_{name}"]

    def blocks(x, way):
        for name in sorted(key[2:-2] for key in w if key.startswith(f"w_{way}") and key.endswith("_a")):
            x = x + convolved(np.maximum(convolved(x, f"{name}_a"), 0), f"{name}_b")
        return x

    def folded(x):
        return np.dstack([x[i::2, j::2] for i, j in np.ndindex(2, 2)])

    def unfolded(x):
        out = np.empty((2 * x.shape[0], 2 * x.shape[1], x.shape[2] // 4))
        for (i, j), part in zip(np.ndindex(2, 2), np.split(x, 4, axis=2), strict=True):
            out[i::2, j::2] = part
        return out

    height, width = picture.shape[:2]
    whole = np.pad(picture, [(0, -height % 4), (0, -width % 4), (0, 0)], "symmetric")
    outer = blocks(convolved(folded((whole - centre) / spread), "down0"), "encode0")
    inner = blocks(blocks(convolved(folded(outer), "down1"), "encode1"), "decode1")
    found = unfolded(convolved(blocks(outer + unfolded(convolved(inner, "up1")), "decode0"), "up0"))
    return (whole - noise * found)[:height, :width]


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


def muon(w, gradient_of, steps, rate):
    """Muon's steps on one weight. Its iteration acts on the singular values alone, so they are used here."""
    momentum = 0
    for _ in range(steps):
        g = gradient_of(w)
        momentum = 0.9 * momentum + g
        ahead = 0.9 * momentum + g
        matrices = ahead.reshape(-1, w.shape[-1]) if w.ndim == 4 else ahead
        left, values, right = np.linalg.svd(matrices, full_matrices=False)
        values = values / np.linalg.norm(values, axis=-1, keepdims=True)
        for _ in range(3):
            values = 3.4445 * values - 4.7750 * values**3 + 2.0315 * values**5
        direction = left * values[..., None, :] @ right
        w = w - rate * 0.2 * np.sqrt(max(matrices.shape)) * direction.reshape(w.shape)
    return w


def bin_chances(parameters, edges):
    """A mixture of logistics: its (weights, locations, scales) as outputs, and each component's bin edges."""
    logits, locations, log_scales = parameters
    weights = 1 / (1 + np.exp(-logits))
    below = 1 / (1 + np.exp(-np.clip((edges - locations[:, None]) / np.exp(log_scales[:, None]), -500, 500)))
    return np.diff(weights @ below / weights.sum())


def cell_outputs(w, features, n_members):
    """Of the cell network, before its calibration."""

    def normalised(z):
        return z / np.sqrt(np.mean(z**2, axis=-1, keepdims=True) + 1e-6)

    matrices, biases = (
        w[name].reshape(-1, 2, n_members, *w[name].shape[1:]) for name in ("w_blocks", "b_blocks")
    )
    hidden = features @ w["w1"] + w["b1"]
    for (w_in, w_out), (b_in, b_out) in zip(matrices, biases, strict=True):
        hidden = hidden + silu(normalised(hidden) @ w_in + b_in) @ w_out + b_out
    return normalised(hidden) @ w["w_out"] + w["b_out"]
