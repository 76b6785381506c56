import numpy as np
import pandas as pd

import arcwise as aw


def test_each_kind_has_its_own_distribution():
    frame = pd.DataFrame(
        {
            "dose": [0.5, 1.5, np.inf, None],
            "day": pd.to_datetime(["2024-01-01", "2024-01-03", None, "2024-01-03"]),
            "note": ["a", "bb", "cccc", None],
            "blank": np.nan,
        }
    )
    found = aw.describe(frame, kinds={"note": "text"})
    assert found["kind"].tolist() == ["number", "date", "text", "label"]
    assert found[["gaps", "distinct", "once_only"]].to_numpy().tolist() == [[1, 3, 3], [1, 2, 1], [1, 3, 3], [4, 0, 0]]
    dose, day, note, blank = found["distribution"]
    assert (dose["mean"], day["max"], note["max length"], blank) == (1, "2024-01-03", 4, {})
