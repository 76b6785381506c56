"""PyBNesian's side of sampling. It reads no network files, so it fits the true graph first."""

import pyarrow as pa
import pybnesian as pbn
from timing import best_time, rows, serve


def draw(n, seed, arcs):
    """Only the drawing is timed, and not the conversion to a DataFrame."""
    batch, kind = pa.RecordBatch.from_pandas(rows(), preserve_index=False), pbn.GaussianNetwork
    if pa.types.is_dictionary(batch.schema.types[0]):
        labels = pa.dictionary(pa.int8(), pa.string())
        batch, kind = batch.cast(pa.schema(dict.fromkeys(batch.schema.names, labels))), pbn.DiscreteBN
    net = kind(batch.schema.names, [tuple(arc.split(">")) for arc in arcs.split(",")])
    net.fit(batch)
    seconds, drawn = best_time(lambda: net.sample(n, seed))
    return seconds, drawn.num_rows


serve(globals())
