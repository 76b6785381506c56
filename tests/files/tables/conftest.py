import pytest

from arcwise.files.tables.read import read_table


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as if they were a file with the given suffix."""

    def read(content, suffix=".csv", **options):
        path = tmp_path / f"table{suffix}"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return read


@pytest.fixture
def column(read):
    """Read cells as the column "x" of a CSV file."""

    def column(cells, **options):
        return read("x,other\n" + "".join(f'"{cell}",a\n' for cell in cells), **options)["x"]

    return column
