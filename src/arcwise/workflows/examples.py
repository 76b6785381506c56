"""Data to try things on."""

import itertools

import pandas as pd

from arcwise.inference.sampling import sample
from arcwise.model.handwritten import Definition, build_network, table
from arcwise.model.network import Network
from arcwise.runtime.errors import OptionError, check_choice

EXAMPLES = ("asia", "breast-cancer")


def example(name: str, *, rows: int | None = None, seed: int = 0) -> pd.DataFrame:
    """Give a sample table.

    "asia" is drawn from `example_network("asia")`, 5,000 rows by default. "breast-cancer" is the Wisconsin
    diagnostic table that comes with scikit-learn: 569 real patients (Wolberg, Street and Mangasarian).
    """
    check_choice("The example", name, EXAMPLES)
    if name == "asia":
        return sample(example_network(name), 5_000 if rows is None else rows, seed=seed)
    if rows is not None:
        raise OptionError(f"{name} is a real table, so its number of rows cannot be chosen.")
    from sklearn.datasets import load_breast_cancer

    loaded = load_breast_cancer()
    frame = pd.DataFrame(loaded.data, columns=[column.replace(" ", "_") for column in loaded.feature_names])
    return frame.assign(diagnosis=pd.Categorical(loaded.target_names[loaded.target].tolist()))


def example_network(name: str) -> Network:
    """Give "asia", the chest clinic of Lauritzen and Spiegelhalter (1988)."""
    check_choice("The example network", name, ["asia"])
    return build_network(
        {
            "asia": {"yes": 0.01, "no": 0.99},
            "tub": _yes_given(["asia"], 0.05, 0.01),
            "smoke": {"yes": 0.5, "no": 0.5},
            "lung": _yes_given(["smoke"], 0.1, 0.01),
            "bronc": _yes_given(["smoke"], 0.6, 0.3),
            "either": _yes_given(["lung", "tub"], 1.0, 1.0, 1.0, 0.0),
            "xray": _yes_given(["either"], 0.98, 0.05),
            "dysp": _yes_given(["bronc", "either"], 0.9, 0.8, 0.7, 0.1),
        }
    )


def _yes_given(parents: list[str], *chances: float) -> Definition:
    """Chances are listed with "yes" before "no", and the last parent running fastest."""
    cases = itertools.product(["yes", "no"], repeat=len(parents))
    rows = {case: [chance, round(1 - chance, 2)] for case, chance in zip(cases, chances, strict=True)}
    return table(["yes", "no"], given=parents, rows=rows)
