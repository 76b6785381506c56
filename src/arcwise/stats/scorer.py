"""Chooses the scorer for a score's name and a table's kinds of variable."""

from arcwise.model.dataset import Dataset
from arcwise.runtime.errors import DataError, OptionError, check_choice, check_number
from arcwise.stats.discrete_scorer import DiscreteScorer
from arcwise.stats.discrete_scores import BDEU, BDS, K2, PENALISED, QNML, Rule
from arcwise.stats.families import Scorer

SCORES = ("loglik", "aic", "bic", "k2", "bdeu", "bds", "qnml", "bge")

_AUTO_PER_PARAMETER, _AUTO_PER_SEEN_CELL = 0.25, 1.3
_FORMS = {"k2": K2, "bdeu": BDEU, "bds": BDS, "qnml": QNML, "posterior": BDEU}


def make_scorer(dataset: Dataset, name: str, *, ess: float = 1.0, penalty: float = 1.0) -> Scorer:
    """`penalty` multiplies that of aic or bic.

    Besides SCORES, two names score discrete and continuous children alike, the latter by BGe on standardised
    columns. For discrete children "auto" is a likelihood with a light penalty, and "posterior" is BDeu.
    """
    check_choice("score", name, (*SCORES, "auto", "posterior"))
    check_number("ess", ess, above=name in ("bdeu", "bds", "bge", "posterior"))
    check_number("penalty", penalty)
    if penalty != 1 and name not in ("aic", "bic"):
        raise OptionError(f'penalty scales that of score="aic" or score="bic"; it does not apply to {name}.')
    _check_suits(dataset, name)
    costs = float(penalty) * (name == "aic"), 0.5 * penalty * (name == "bic")
    rule = Rule(_FORMS.get(name, PENALISED), float(ess), *costs, 0.0, dataset.copies)
    if name == "auto":
        rule = rule._replace(per_parameter=_AUTO_PER_PARAMETER, per_seen_cell=_AUTO_PER_SEEN_CELL)
    if not dataset.numbers:
        return DiscreteScorer(dataset, rule)
    from arcwise.stats.gaussian_scorer import GaussianScorer
    from arcwise.stats.gaussian_scores import GaussianRule
    from arcwise.stats.mixed_scorer import MixedScorer

    gaussian = GaussianRule(
        name in ("bge", "auto", "posterior"), name not in SCORES, 1.0 if name == "auto" else float(ess), *costs
    )
    if dataset.sizes.any() or dataset.set_variable is not None:
        return MixedScorer(dataset, rule, gaussian)
    return GaussianScorer(dataset, gaussian)


def _check_suits(dataset: Dataset, name: str) -> None:
    if name == "bge" and dataset.sizes.max() > 1:
        raise OptionError(
            f'bge scores continuous variables only, and "{dataset.names[dataset.sizes.argmax()]}" is discrete. '
            'For numbers, add continuous="gaussian"; for labels use bdeu, and for a mix, bic.'
        )
    if name in _FORMS and name in SCORES and dataset.numbers:
        raise OptionError(
            f'{name} scores discrete variables only, and "{dataset.names[min(dataset.numbers)]}" is continuous. '
            'Use loglik, aic, bic or (without labels) bge, or leave out continuous="gaussian".'
        )
    check_full_rows(dataset)


def check_full_rows(dataset: Dataset) -> None:
    if dataset.has_gaps:
        gappy = dataset.names[int(dataset.codes.min(axis=1).argmin())]
        raise DataError(f'A score needs full rows, and "{gappy}" has empty cells. Fill them in first, with impute.')
