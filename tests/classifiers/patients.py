"""A raw table with numbers, labels, dates, gaps and an identifier."""

import numpy as np
import pandas as pd


def patients(rows, seed):
    rng = np.random.default_rng(seed)
    age, smoke = rng.normal(55, 12, rows), rng.choice(["never", "former", "daily"], rows)
    ill = (age - 55) / 6 + 3 * (smoke == "daily") + rng.normal(0, 0.5, rows) > 1
    seen = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D")
    table = pd.DataFrame({"age": age, "smoke": smoke, "grade": rng.integers(1, 5, rows), "seen": seen})
    table = table.mask(rng.random(table.shape) < 0.05)
    return table.assign(id=[f"p{row}" for row in range(rows)], ill=np.where(ill, "yes", "no"))


TRAINING, NEW = patients(300, 0), patients(200, 1)
