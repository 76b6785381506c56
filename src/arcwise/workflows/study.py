"""A simulation study: how well do methods and scores recover networks that are known?"""

import functools
import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from arcwise.files.disk import PathLike
from arcwise.files.networks.formats import read_network
from arcwise.learning.structure.settings import Settings
from arcwise.model.network import Network
from arcwise.runtime.arrays import Floats
from arcwise.runtime.errors import ArcwiseError, OptionError, check_number
from arcwise.runtime.progress import report_progress
from arcwise.runtime.tasks import run_tasks
from arcwise.workflows.examples import example_network
from arcwise.workflows.trials import MEASURES, Trials

_SCORE = re.compile(r"(\w+)\s*\(\s*ess\s*=\s*((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*\)")
_WITH_PRIOR = ("bdeu", "bds", "bge")
_OWN_SCORE = {"auto": "auto", "pc": "none"}
# A shorter search holds the GIL most of its time, and threads would only hand it back and forth.
_THREADED_SECONDS = 0.003

Source = Network | PathLike


def study(
    networks: Source | Iterable[Source] | Mapping[str, Source],
    *,
    rows: int | Iterable[int] = (100, 500, 1_000),
    methods: str | Iterable[str] = "auto",
    scores: str | Iterable[str] = "auto",
    repeats: int = 10,
    ess: float = 1.0,
    fresh_rows: int = 5_000,
    seed: int = 0,
) -> pd.DataFrame:
    """Learn from many samples of true networks, and give a row for each network, size, method and score.

    A row holds the mean and the standard deviation (`shd_mean`, `shd_sd` and so on) of `shd` and `f1` against the
    true equivalence class, `bde` and `loglik` on fresh rows, and the processor `seconds` of the search.

    Args:
        networks: Networks, their files, or "asia". A mapping gives them names.
        rows: The sample sizes.
        methods: Those of `learn_structure`. All see the same samples. "auto" brings its own score and "pc" has
            none, so each runs once.
        scores: Those of `learn_structure`. One can carry its prior's weight, as in "bdeu(ess=10)".
        repeats: The number of samples of each size.
        ess: The prior's weight in the other scores, in `bde`, and in the tables behind `loglik`.
        fresh_rows: The size of the sample on which `bde` and `loglik` are measured.
    """
    sizes = _listed("rows", rows)
    for option, count in [*(("rows", size) for size in sizes), ("repeats", repeats), ("fresh_rows", fresh_rows)]:
        check_number(option, count, least=1, whole=True)
    check_number("ess", ess, above=True)
    learners = _learners(_listed("methods", methods), _listed("scores", scores), ess, seed)
    prepared, summary = {}, []
    for name, net in _named(networks).items():
        with _naming(name):
            prepared[name] = Trials(net, list(learners.values()), int(fresh_rows), ess, seed)
    for (name, trials), size in itertools.product(prepared.items(), map(int, sizes)):
        with _naming(name):
            measured = _repeat(functools.partial(trials.run, size), repeats, f"{name}, {size:,} rows")
        for (method, score), values in zip(learners, np.stack(measured, axis=1), strict=True):
            cell = {"network": name, "rows": size, "method": method, "score": score, "repeats": int(repeats)}
            summary.append(cell | _moments(values))
    return pd.DataFrame(summary)


def _repeat(trial: Callable[[int], Floats], repeats: int, activity: str) -> list[Floats]:
    """Run the repeats one at a time for as long as the searches are short, and the rest side by side."""
    measured: list[Floats] = []
    seconds = 0.0
    while len(measured) < repeats and seconds <= _THREADED_SECONDS * len(measured):
        measured += run_tasks(trial, [len(measured)])
        seconds += measured[-1][:, MEASURES.index("seconds")].mean()
        report_progress(activity, len(measured), repeats)
    return measured + run_tasks(trial, range(len(measured), repeats), activity)


@contextmanager
def _naming(network: str) -> Iterator[None]:
    try:
        yield
    except ArcwiseError as error:
        raise type(error)(f"{network}: {error}") from None


def _moments(values: Floats) -> dict[str, float]:
    """Summarise an array of (repeats, measures)."""
    moments = {}
    for measure, column in zip(MEASURES, values.T, strict=True):
        moments[f"{measure}_mean"] = column.mean()
        moments[f"{measure}_sd"] = column.std(ddof=1) if len(column) > 1 else np.nan
    return moments


def _learners(methods: list[str], scores: list[str], ess: float, seed: int) -> dict[tuple[str, str], Settings]:
    """Give the settings of each method and score, keyed as the summary spells them."""
    parsed = dict(_score(text, ess) for text in scores)
    for name, weight in parsed.values():
        Settings(score=name, ess=weight)
    learners = {}
    for method in methods:
        own = {_OWN_SCORE[method]: ("auto", ess)} if method in _OWN_SCORE else parsed
        for label, (name, weight) in own.items():
            learners[method, label] = Settings(method=method, score=name, ess=weight, seed=seed)
    return learners


def _score(text: str, ess: float) -> tuple[str, tuple[str, float]]:
    """
    >>> _score("bdeu( ess = 10.0 )", 1.0)
    ('bdeu(ess=10)', ('bdeu', 10.0))
    """
    if not isinstance(text, str) or "(" not in text:
        return text, (text, ess)
    match = _SCORE.fullmatch(text.strip())
    if match is None or match[1] not in _WITH_PRIOR:
        raise OptionError(
            f'The score "{text}" is not understood. Only {", ".join(_WITH_PRIOR)} take an option, as in "bdeu(ess=10)".'
        )
    return f"{match[1]}(ess={float(match[2]):.12g})", (match[1], float(match[2]))


def _listed(option: str, values: Any) -> list[Any]:
    listed = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    if not listed:
        raise OptionError(f"A study needs at least one value for {option}.")
    return [value for at, value in enumerate(listed) if value not in listed[:at]]


def _named(networks: Any) -> dict[str, Network]:
    """A file goes by its name without suffixes, unless another has that name too."""
    sources = _listed("networks", networks)
    if isinstance(networks, Mapping):
        return {str(name): _load(networks[name]) for name in sources}
    loaded = [_load(source) for source in sources]
    paths = [f"network {at}" if isinstance(each, Network) else os.fspath(each) for at, each in enumerate(sources, 1)]
    stems = [Path(path.removesuffix(".gz")).stem for path in paths]
    return {stem if stems.count(stem) == 1 else path: net for stem, path, net in zip(stems, paths, loaded, strict=True)}


def _load(source: Source) -> Network:
    if isinstance(source, Network):
        return source
    return example_network("asia") if source == "asia" else read_network(source)
