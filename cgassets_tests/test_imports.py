import subprocess
import sys
import sysconfig

import pytest

from cgassets_tests.manual import ROOT


def test_the_import_rules_hold():
    command = [f"{sysconfig.get_path('scripts')}/lint-imports", "--no-cache"]
    subprocess.run(command, cwd=ROOT, check=True, timeout=120)


def test_the_benchmarks_import_no_test():
    scripts = list((ROOT / "benchmarks").glob("*.py"))
    assert scripts and not [file for file in scripts if "cgassets_tests" in file.read_text()]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "absent"),
    [
        (
            "from cgassets.defs.definitions import definitions; definitions()",
            ["torch", "transformers"],
        ),
        (
            "import cgassets.engine.runner, cgassets.kinds.encoding, cgassets.encoders.finetuned",
            ["dagster"],
        ),
        (
            "import cgassets.commands.cli, cgassets.commands.running, cgassets.commands.query",
            ["dagster", "pandas"],
        ),
    ],
)
def test_heavy_libraries_load_only_where_needed(project, code, absent):
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True, timeout=120
    )
    assert not set(absent) & set(loaded.split())
