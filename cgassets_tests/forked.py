"""Start a command with its imports done, which saves their seconds and lets a kill land in work."""

import multiprocessing
import os
import sys

from cgassets.commands import cli

# A process has one fork server, so all tests must preload the same modules.
CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["cgassets_tests.preloaded"])


def start(project, *arguments, prepare=None):
    """Return the process of a command. It first calls `prepare`, which must be picklable."""
    line = ["cgassets", *map(str, arguments)]
    environment = os.environ | {"CGASSETS_HOME": str(project.home.root)}
    process = CONTEXT.Process(target=_command, args=(environment, line, prepare))
    process.start()
    return process


def exit_code(process, seconds=200):
    process.join(seconds)
    process.kill()
    process.join(60)
    return process.exitcode


def _command(environment, line, prepare):
    os.environ.clear()  # it is that of whichever test started the server
    os.environ.update(environment)
    sys.argv = line
    if prepare:
        prepare()
    cli.main()
