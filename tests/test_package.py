import subprocess
import sys
from importlib.metadata import version

import pytest

import arcwise as aw


def test_importing_loads_nothing_heavy():
    script = "import sys, arcwise; print(*sorted({'numba', 'pandas', 'sklearn', 'matplotlib'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip() == b""


@pytest.mark.parametrize("name", aw.__all__)
def test_every_public_name_loads_and_is_documented(name):
    assert getattr(aw, name).__doc__


def test_the_version_is_the_installed_one():
    assert aw.__version__ == version("arcwise")
