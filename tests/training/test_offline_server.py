"""A GPU server with the usual scientific libraries, and none of those for drones or TFLite."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli import run_cli

ESTIMATOR = Path(__file__).parents[1] / "estimator" / "fixtures" / "estimator-v1.json"
ABSENT = "ai_edge_litert flatbuffers paramiko platformdirs psutil pymavlink pyulog serial"
SCRIPT = f"""
import json, sys
sys.modules.update(dict.fromkeys({ABSENT.split()}))
from xiyolo_host.cli.main import main
for arguments in json.loads(sys.argv[1]):
    main(arguments, standalone_mode=False)
"""


def test_train_and_search_run_there(tiny_path, shapes_path, tmp_path):
    train = ["train", tiny_path, "--supernet", "--data", shapes_path, "--epochs", 1, "--out", "s"]
    search = ["search", "--supernet", "s", "--estimator", ESTIMATOR, "--out", "found"]
    search += ["--budget", "0.9x:yolo12n", "--evaluations", 5]
    commands = json.dumps([list(map(str, each)) for each in (train, search)])
    subprocess.run([sys.executable, "-c", SCRIPT, commands], cwd=tmp_path, check=True)
    assert (tmp_path / "found" / "winner.toml").is_file()


@pytest.mark.parametrize(("module", "wheel"), [("hotcoco", "hotcoco"), ("yaml", "PyYAML")])
def test_a_wheel_to_carry_is_named_before_training(
    module, wheel, tiny_path, shapes_path, tmp_path, monkeypatch
):
    monkeypatch.setitem(sys.modules, module, None)
    outcome = run_cli("train", tiny_path, "--data", shapes_path, "--out", tmp_path, exit_code=1)
    assert f"pip download {wheel}" in outcome.stderr
    assert not list(tmp_path.iterdir())
