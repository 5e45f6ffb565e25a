"""Imports go one way, and the light commands stay light."""

import ast
import subprocess
import sys

import pytest

from tests.cli import run_cli
from tests.shared_data import ROOT
from xiyolo_host.cli.main import main

MAY_IMPORT = {
    "agent": set(),
    "estimator": set(),
    "search": {"xiyolo_estimator"},
    "host": {"xiyolo_agent", "xiyolo_estimator", "xiyolo_search"},
}


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.partition(".")[0]


def modules_after(code, python=sys.executable, folder=ROOT):
    script = f"import atexit, sys; atexit.register(lambda: print(*sys.modules)); {code}"
    output = subprocess.check_output([python, "-c", script], cwd=folder, text=True)
    return {name.partition(".")[0] for name in output.splitlines()[-1].split()}


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_imports_go_one_way(folder):
    for path in (ROOT / folder).rglob("*.py"):
        ours = {name for name in imported_packages(path) if name.startswith("xiyolo_")}
        assert ours <= MAY_IMPORT[folder] | {f"xiyolo_{folder}"}, path


def test_the_agent_needs_only_the_standard_library():
    code = "import xiyolo_agent.__main__"
    loaded = modules_after(code, folder=ROOT / "agent") - modules_after("pass")
    assert loaded - sys.stdlib_module_names == {"xiyolo_agent"}


def test_help_imports_nothing_heavy():
    loaded = modules_after("from xiyolo_host.cli.main import main; main(['--help'])")
    assert not loaded & {"numpy", "pandas", "rich", "paramiko", "torch"}


def test_the_light_api_never_imports_torch():
    code = "import xiyolo_host as x; [getattr(x, n) for n in x.__all__ if n != 'train']"
    assert "torch" not in modules_after(code)


@pytest.mark.parametrize("name", main.list_commands(None))
def test_every_help_has_an_example(name):
    assert f"  xiyolo-host {name} " in run_cli(name, "--help").stdout.partition("Example")[2]


def test_a_misspelt_command_gets_its_nearest():
    assert "Did you mean measure?" in run_cli("mesure", exit_code=2).stderr
