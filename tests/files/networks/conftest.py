import pytest

import arcwise as aw


@pytest.fixture
def read(tmp_path):
    """Read a network from the text or bytes of a file with this suffix."""

    def read(suffix, content):
        path = tmp_path / f"model{suffix}"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return aw.read_network(path)

    return read


@pytest.fixture
def written(tmp_path):
    """Write a network, and give the file's path."""

    def written(net, suffix):
        path = tmp_path / f"written{suffix}"
        aw.write_network(net, path)
        return path

    return written
