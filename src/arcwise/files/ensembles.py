"""The JSON file of a confidence result. docs/confidence.md specifies it."""

import dataclasses
import functools
import json
import math
import os
import re
from typing import Any

import numpy as np

from arcwise.files.disk import PathLike, format_suffix, read_bytes, replacing
from arcwise.model.ensemble import Ensemble, Tallies
from arcwise.model.graph_sample import GraphSample
from arcwise.model.knowledge import Constraints
from arcwise.model.variable import Variable
from arcwise.runtime.arrays import Array, Floats
from arcwise.runtime.errors import ArcwiseError, FileError, OptionError, check_choice, check_number
from arcwise.runtime.limits import MAX_PARENTS, MAX_VARIABLES

FORMAT = "arcwise-confidence"
VERSION = 1

_MARK = re.compile(rb'"format"\s*:\s*"%s"' % FORMAT.encode())


def holds_ensemble(path: PathLike) -> bool:
    """Tell a saved result from a network, without parsing either."""
    return format_suffix(path) == ".json" and _MARK.search(read_bytes(path)) is not None


def check_ensemble_suffix(path: PathLike) -> None:
    if not isinstance(path, str | os.PathLike):
        raise OptionError(f"A confidence result's file is given by its path, not a {type(path).__name__}.")
    if format_suffix(path) != ".json":
        raise FileError(f"{path} cannot hold a confidence result: its name must end in .json or .json.gz.")


def write_ensemble(ensemble: Ensemble, path: PathLike) -> None:
    check_ensemble_suffix(path)
    sample, tallies, (allowed, required, most) = ensemble.sample, ensemble.tallies, ensemble.constraints
    children, parents = np.nonzero(ensemble.adjacencies)
    matrices = {"probability": ensemble.arcs, "allowed": allowed, "required": required, "settled": ensemble.settled}
    arcs = {"parent": parents, "child": children} | {key: each[children, parents] for key, each in matrices.items()}
    document = {
        "format": FORMAT,
        "version": VERSION,
        "provenance": dict(ensemble.provenance),
        "diagnostics": dict(sample.diagnostics),
        "variables": [dataclasses.asdict(variable) for variable in ensemble.variables],
        "column_order": ensemble.column_order,
        "max_parents": most,
        "arcs": arcs,
        "families": sample.families,
        "graphs": sample.graphs,
        "members": tallies.members,
        "places": tallies.places,
        "sums": [_compact(sums) for sums in tallies.sums],
    }
    dump = functools.partial(json.dumps, separators=(",", ":"), default=lambda array: array.tolist())
    text = ",\n".join(f'"{key}": {dump(value)}' for key, value in document.items())
    with replacing(path) as file:
        file.write(f"{{\n{text}\n}}\n".encode())


def read_ensemble(path: PathLike) -> Ensemble:
    check_ensemble_suffix(path)
    content = read_bytes(path)
    if not _MARK.search(content):
        raise FileError(f'Cannot read {path}: it is not a confidence result, which has "format": "{FORMAT}".')
    try:
        document = json.loads(content)
        if (version := document["version"]) == VERSION:
            return _ensemble(document)
        reason = f"it is in version {version} of the format, and this arcwise reads {VERSION}. Upgrade arcwise."
    except KeyError as missing:
        reason = f'it is damaged: "{missing.args[0]}" is missing.'
    except (ArcwiseError, ValueError, TypeError, OverflowError, RecursionError) as error:
        reason = f"it is damaged: {str(error).rstrip('.')}."
    raise FileError(f"Cannot read {path}: {reason}")


def _compact(sums: Floats) -> Array:
    """Counts are mostly whole, and half as long when they are written so."""
    return sums.astype(np.int64) if (np.abs(sums) < 2**53).all() and (sums == sums.round()).all() else sums


def _ensemble(document: dict[str, Any]) -> Ensemble:
    variables = tuple(Variable(**entry) for entry in document["variables"])
    names, count, provenance = [variable.name for variable in variables], len(variables), dict(document["provenance"])
    _require(
        0 < count <= MAX_VARIABLES and names == sorted(set(names)) == sorted(document["column_order"]), "variables"
    )
    check_choice("method", provenance["method"], ("bootstrap", "mcmc", "exact"))
    check_number("seed", provenance["seed"], whole=True)
    check_number("table_ess", 1 if provenance["table_ess"] is None else provenance["table_ess"])
    check_number("max_parents", document["max_parents"], whole=True)
    families = tuple((child, tuple(parents)) for child, parents in document["families"])
    _places([member for child, parents in families for member in (child, *parents)], count, "families")
    for child, parents in families:
        _require(list(parents) == sorted({*parents} - {child}) and len(parents) <= MAX_PARENTS, "families")
    graphs = _places(document["graphs"], len(families), "graphs").astype(np.int32)
    owners = np.array([child for child, _ in families])
    _require(graphs.ndim == 2 and graphs.shape[1] == count and (owners[graphs] == np.arange(count)).all(), "graphs")
    listed = document["arcs"]

    def matrix(key: str, kind: type) -> Array:
        filled: Array = np.zeros((count, count), kind)
        filled[_places(listed["child"], count, "arcs"), _places(listed["parent"], count, "arcs")] = listed[key]
        return filled

    arcs = matrix("probability", np.float64)
    _require(((arcs >= 0) & (arcs <= 1)).all() and not arcs.diagonal().any(), "arcs")
    sample = GraphSample(families, graphs, arcs, dict(document["diagnostics"]))
    limits = Constraints(matrix("allowed", np.bool_), matrix("required", np.bool_), document["max_parents"])
    tallies = functools.partial(Tallies, *_tallies(document, variables, sample))
    columns = tuple(document["column_order"])
    return Ensemble(variables, columns, sample, limits, matrix("settled", np.bool_), provenance, tallies)


def _tallies(document: dict[str, Any], variables: tuple[Variable, ...], sample: GraphSample) -> Tallies:
    sums = tuple(np.array(each, np.float64).ravel() for each in document["sums"])
    members = _places(document["members"], len(sample.graphs), "members")
    places, graphs = _places(document["places"], len(sums), "places"), sample.graphs[members]
    _require(members.ndim == 1 and members.size > 0 and places.shape == graphs.shape, "places")
    for place, family in set(zip(places.ravel().tolist(), graphs.ravel().tolist(), strict=True)):
        child, parents = sample.families[family]
        sizes = [len(variables[member].states) for member in (*parents, child)]
        width = sizes.count(0)
        cells = math.prod(filter(None, sizes)) * (1 + width + width * width)
        sound = np.isfinite(sums[place]).all() and (not sizes[-1] or (not width and (sums[place] >= 0).all()))
        _require(sums[place].size == cells and sound, "sums")
    return Tallies(members, places, sums)


def _places(values: Any, bound: int, key: str) -> Array:
    array = np.array(values)
    _require(not array.size or (array.dtype.kind == "i" and array.min() >= 0 and array.max() < bound), key)
    return array.astype(np.int64)


def _require(holds: object, key: str) -> None:
    if not holds:
        raise FileError(f'its "{key}" do not fit the rest.')
