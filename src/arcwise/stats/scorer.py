"""Chooses the scorer for a score's name and a table's kinds of variable."""

from arcwise.model.dataset import Dataset
from arcwise.runtime.errors import DataError, OptionError, check_choice, check_number
from arcwise.stats.discrete_scorer import DiscreteScorer
from arcwise.stats.discrete_scores import BDEU, BDS, K2, PENALISED, QNML, Rule
from arcwise.stats.families import Scorer

SCORES = ("loglik", "aic", "bic", "k2", "bdeu", "bds", "qnml", "bge")

_FORMS = {"k2": K2, "bdeu": BDEU, "bds": BDS, "qnml": QNML}


def make_scorer(dataset: Dataset, name: str, *, ess: float = 1.0, penalty: float = 1.0) -> Scorer:
    """`penalty` multiplies that of aic or bic."""
    check_choice("score", name, SCORES)
    check_number("ess", ess, above=name in ("bdeu", "bds", "bge"))
    check_number("penalty", penalty)
    if penalty != 1 and name not in ("aic", "bic"):
        raise OptionError(f'penalty scales that of score="aic" or score="bic"; it does not apply to {name}.')
    _check_suits(dataset, name)
    costs = float(penalty) * (name == "aic"), 0.5 * penalty * (name == "bic")
    rule = Rule(_FORMS.get(name, PENALISED), float(ess), *costs, dataset.copies)
    if not dataset.numbers:
        return DiscreteScorer(dataset, rule)
    from arcwise.stats.gaussian_scorer import GaussianScorer
    from arcwise.stats.gaussian_scores import GaussianRule
    from arcwise.stats.mixed_scorer import MixedScorer

    gaussian = GaussianRule(name == "bge", float(ess), *costs)
    if dataset.sizes.any() or dataset.set_variable is not None:
        return MixedScorer(dataset, rule, gaussian)
    return GaussianScorer(dataset, gaussian)


def _check_suits(dataset: Dataset, name: str) -> None:
    if name == "bge" and dataset.sizes.max() > 1:
        raise OptionError(
            f'bge scores continuous variables only, and "{dataset.names[dataset.sizes.argmax()]}" is discrete. '
            'For numbers, add continuous="gaussian"; for labels use bdeu, and for a mix, bic.'
        )
    if name in _FORMS and dataset.numbers:
        raise OptionError(
            f'{name} scores discrete variables only, and "{dataset.names[min(dataset.numbers)]}" is continuous. '
            'Use loglik, aic, bic or (without labels) bge, or leave out continuous="gaussian".'
        )
    if dataset.has_gaps:
        gappy = dataset.names[int(dataset.codes.min(axis=1).argmin())]
        raise DataError(f'A score needs full rows, and "{gappy}" has empty cells. Fill them in first, with impute.')
