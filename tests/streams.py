"""Made-up traces with many independent samples, for tests of stopping early."""

import numpy as np
import pandas as pd

K = 12


def streams(items=400, k=K, seed=0, signal=0.3):
    """Independent samples with a confidence, a few failures, and ten tokens each."""
    rng = np.random.default_rng(seed)
    right = rng.random((items, k)) < rng.beta(1.2, 0.7, (items, 1))
    answer = (
        np.where(right, 7, rng.choice([1, 2, 3], (items, k), p=[0.6, 0.3, 0.1]))
        + 10 * np.arange(items)[:, None]
    )
    ids = np.array([f"q{item}" for item in range(items)])
    traces = pd.DataFrame(
        {
            "item_id": ids.repeat(k),
            "sample_index": np.tile(np.arange(k), items),
            "answer": pd.Series(answer.ravel().astype(str)).mask(rng.random(items * k) < 0.02),
            "confidence": rng.normal(signal * right).ravel().round(2),
            "tokens": 10,
        }
    )
    return traces, pd.DataFrame({"item_id": ids, "gold": (7 + 10 * np.arange(items)).astype(str)})
