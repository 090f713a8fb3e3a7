"""What pytest needs before it imports anything of the package or its tests."""

import os
import sys
from importlib.util import cache_from_source
from pathlib import Path

import pytest

# It imports Triton, which comes only with CUDA, so it cannot be searched for examples.
collect_ignore = ["cgassets/encoders/fast/flash.py"]

# If the libraries have no bytecode and Python may write none, each process that a test starts
# compiles Dagster and pandas anew, which takes longer than most tests. So keep it in our cache.
if sys.dont_write_bytecode and not Path(cache_from_source(pytest.__file__)).exists():
    sys.pycache_prefix = sys.pycache_prefix or str(Path(__file__).parent / ".pytest_cache/bytecode")
    sys.dont_write_bytecode = False
    os.environ["PYTHONPYCACHEPREFIX"] = sys.pycache_prefix
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
