"""All that a run of the baselines imports, for the fork server of `forked.py`."""

import gc
import pkgutil
from importlib import import_module

import cgassets

gc.disable()
for package in pkgutil.walk_packages(cgassets.__path__, "cgassets."):
    if not package.name.startswith(("cgassets.encoders.", "cgassets.kinds.", "cgassets.defs.ui")):
        import_module(package.name)
import_module("cgassets_tests.project")
gc.freeze()
gc.set_threshold(10_000)
gc.enable()
