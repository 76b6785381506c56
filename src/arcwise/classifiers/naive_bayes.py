"""Naive Bayes: the columns are taken to be independent once the class is known."""

from collections.abc import Mapping

import numpy as np

from arcwise.classifiers.base import TableClassifier
from arcwise.classifiers.bayes_text import MOST_STATES_SHOWN, aligned, state_names
from arcwise.classifiers.conditionals import add_evidence, count_cells, lay_out, log_prior, log_tables, normalised
from arcwise.classifiers.curves import add_densities, fit_curves
from arcwise.classifiers.cutting import choose_cuts, state_codes, state_counts
from arcwise.classifiers.features import Features
from arcwise.model.spelling import find_name
from arcwise.runtime.arrays import Floats, Ints
from arcwise.runtime.errors import OptionError, check_choice, check_number

_TREATMENTS = ("gaussian", "laplace", "mdl", "quantile")


class NaiveBayes(TableClassifier):
    """Labels are counted. A number follows a curve for each class, or is cut into intervals and counted too.

    Args:
        smoothing: Imaginary cases in each cell; 1 is Laplace's rule, and 0 gives plain frequencies.
        numbers: "gaussian", "laplace" (the double exponential), or a way to cut: "mdl" or "quantile".
            A mapping gives one for each column that it names; the rest are Gaussian.
        bins: The number of intervals, for "quantile".
    """

    def __init__(
        self, *, smoothing: float = 1.0, numbers: str | Mapping[str, str] = "gaussian", bins: int | None = None
    ) -> None:
        self.smoothing, self.numbers, self.bins = smoothing, numbers, bins

    def _fit(self, features: Features, classes: Ints, weights: Floats) -> None:
        check_number("smoothing", self.smoothing)
        treated, class_count = self._treatments(features), len(self.classes_)
        if self.bins is not None and "quantile" not in treated:
            raise OptionError('bins is the number of intervals of numbers="quantile", and applies to nothing else.')
        self.cuts_ = np.empty((len(features.sizes), 0))
        for method, bins in (("mdl", None), ("quantile", self.bins)):
            if len(columns := treated.get(method, ())):
                points = choose_cuts(features.select(columns), classes, weights, method, bins)
                self.cuts_ = np.pad(self.cuts_, [(0, 0), (0, points.shape[1])], constant_values=np.inf)
                self.cuts_[columns, : points.shape[1]] = points
        self.sizes_ = state_counts(features, self.cuts_)
        layout = lay_out(self.sizes_)
        counts = count_cells(layout, state_codes(features, self.cuts_), classes, weights, class_count)
        self.logs_ = log_tables(layout, counts, self.smoothing, 0.0)
        self.log_prior_ = log_prior(classes, weights, self.smoothing)
        self.curves_: dict[str, tuple[Ints, Floats, Floats]] = {}
        for shape in ("gaussian", "laplace"):
            if len(columns := treated.get(shape, ())):
                curves = fit_curves(features.values, np.asarray(columns), classes, weights, shape == "laplace")
                self.curves_[shape] = curves

    def _treatments(self, features: Features) -> dict[str, Ints]:
        """Give the columns of numbers that get each treatment."""
        numeric = np.flatnonzero(features.sizes == 0)
        if not isinstance(self.numbers, Mapping):
            check_choice("numbers", self.numbers, _TREATMENTS)
            return {self.numbers: numeric}
        chosen = np.full(len(features.names), "gaussian")
        for name, treatment in self.numbers.items():
            column = features.names.index(find_name(name, features.names, "column"))
            check_choice(f'numbers["{name}"]', treatment, _TREATMENTS)
            if features.sizes[column]:
                raise OptionError(
                    f'The column "{name}" holds labels, so it cannot be "{treatment}"; leave it out of numbers.'
                )
            chosen[column] = treatment
        return {str(treatment): numeric[chosen[numeric] == treatment] for treatment in set(chosen)}

    def _probabilities(self, features: Features) -> Floats:
        scores = np.tile(self.log_prior_, (len(features), 1))
        add_evidence(lay_out(self.sizes_), self.logs_, state_codes(features, self.cuts_), scores)
        for shape, (columns, centres, spreads) in self.curves_.items():
            add_densities(
                features.values,
                columns,
                centres,
                spreads,
                np.log(np.where(spreads > 0, spreads, 1)),
                shape == "laplace",
                scores,
            )
        return normalised(scores)

    def _describe(self) -> str:
        features = self.features_
        curves = {
            column: (shape, centre, spread)
            for shape, parts in self.curves_.items()
            for column, centre, spread in zip(*parts, strict=True)
        }
        rows = [["Class", *map(str, self.classes_)], ["", *(f"{share:.3f}" for share in np.exp(self.log_prior_))]]
        for column, (start, end) in enumerate(lay_out(self.sizes_).starts):
            rows.append([features.names[column]])
            if column in curves:
                rows += _curve_rows(features.names[column] in features.dates, *curves[column])
                continue
            shown = zip(
                state_names(features, self.cuts_, column)[:MOST_STATES_SHOWN], self.logs_[start:end], strict=False
            )
            rows += [[f"  {state}", *(f"{share:.3f}" for share in np.exp(logs))] for state, logs in shown]
            if end - start > MOST_STATES_SHOWN:
                rows.append([f"  and {end - start - MOST_STATES_SHOWN:,} more"])
        return "\n".join(["Naive Bayes: each column's distribution within each class.", "", *aligned(rows)])


def _curve_rows(dated: bool, shape: str, centres: Floats, spreads: Floats) -> list[list[str]]:
    centre, spread = ("mean", "sd") if shape == "gaussian" else ("median", "mean deviation")
    if dated:
        days = np.timedelta64(1, "D") / np.timedelta64(1, "s")
        moments = centres.astype("datetime64[s]")
        return [[f"  {centre}", *map(str, moments)], [f"  {spread}", *(f"{at / days:.4g} days" for at in spreads)]]
    return [[f"  {centre}", *(f"{at:.6g}" for at in centres)], [f"  {spread}", *(f"{at:.4g}" for at in spreads)]]
