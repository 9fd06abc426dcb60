"""How planted signals act on y: in a straight line, or through a curve."""

import numpy as np

from .._base.types import Floats

CURVES = ("ratios", "products", "squares", "thresholds", "saturation")
#: "curved" draws one of the curves for each data set.
SHAPES = ("linear", "curved", *CURVES)


def shaped(
    shape: str, terms: Floats, values: Floats, means: Floats, generator: np.random.Generator
) -> Floats:
    """Returns the linear `terms` bent into a shape, with the variance that they had.

    `values` are the signals' centred columns, and `means` what was taken from them.
    """
    if shape == "linear" or not terms.any():
        return terms
    shape = str(generator.choice(CURVES)) if shape == "curved" else shape
    total, z = terms.sum(axis=1), values / values.std(axis=0)
    # Signals act in pairs, and one that is left over pairs with the first.
    places = np.arange(z.shape[1])
    partner = (places ^ 1) % len(places)
    if shape == "ratios":
        amounts = _positive(values, means)
        bent = amounts[:, np.minimum(places, partner)] / amounts[:, np.maximum(places, partner)]
    elif shape == "products":
        bent = z * z[:, partner]
    elif shape == "squares":
        bent = z * z
    elif shape == "thresholds":
        cuts = [np.quantile(x, generator.uniform(0.2, 0.8), method="lower") for x in z.T]
        bent = 1.0 * (z > cuts)
    else:
        bent = np.tanh(2 * total / max(total.std(), 1e-300))[:, None].repeat(len(places), 1)
    bent = bent - bent.mean(axis=0)
    # A feature that the curve would make constant, as a square does -1 and 1, stays linear.
    flat = bent.std(axis=0) < 1e-9
    sizes = np.sum(terms * z, axis=0) / len(z)
    if shape in ("ratios", "products"):
        sizes = sizes[np.minimum(places, partner)]
    bent = np.where(flat, z, bent / np.where(flat, 1, bent.std(axis=0)))
    bent *= np.abs(sizes) if shape == "saturation" else sizes
    return np.asarray(bent * total.std() / max(bent.sum(axis=1).std(), 1e-300))


def _positive(values: Floats, means: Floats) -> Floats:
    """Returns positive columns in their own units, and the others from one deviation above 0."""
    least = values.min(axis=0)
    return np.where(least + means > 0, values + means, values - least + values.std(axis=0))
