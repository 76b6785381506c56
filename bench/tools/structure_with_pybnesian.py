"""PyBNesian's side of structure learning."""

import pyarrow as pa
import pybnesian as pbn
from timing import best_time, rows, serve


def arrow_rows():
    """PyBNesian needs dictionaries of plain strings. The conversion is not timed."""
    table = pa.Table.from_pandas(rows(), preserve_index=False).combine_chunks()
    labels = pa.dictionary(pa.int8(), pa.string())
    fields = [field.with_type(labels) if pa.types.is_dictionary(field.type) else field for field in table.schema]
    return table.cast(pa.schema(fields)).to_batches()[0]


def learn(method, score, continuous=None):
    batch = arrow_rows()
    kind = pbn.GaussianNetworkType() if continuous else pbn.DiscreteBNType()
    seconds, model = best_time(lambda: pbn.hc(batch, bn_type=kind, score=score, operators=["arcs"]))
    return seconds, model.arcs()


serve(globals())
