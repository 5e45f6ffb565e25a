"""`optimize` from end to end on the simulated device, as small as it can be."""

import hashlib
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli import run_cli, run_json
from xiyolo_search.datasets import write_shapes_dataset
from xiyolo_search.networks.genome import write_genome
from xiyolo_search.networks.size import Size
from xiyolo_search.search.scaling import scaled
from xiyolo_search.search.space import nano_skeleton


@pytest.fixture
def optimize(tmp_path):
    data = write_shapes_dataset(
        tmp_path / "data", train_images=16, held_out_images=4, size=(64, 64)
    )
    sizes = ("--samples", 2, "--supernet-epochs", 1, "--epochs", 1, "--evaluations", 5)
    device = ("--device", "sim:quiet", "--threads", 1, "--max-seconds", 4)
    return ("optimize", "--data", data, "--out", tmp_path / "out", *sizes, *device)


def test_the_drone_and_the_gpu_take_turns_to_a_measured_file(optimize, tmp_path):
    roomy = (*optimize, "--base", tmp_path / "base.toml", "--budget", 5000)
    write_genome(tmp_path / "base.toml", scaled(nano_skeleton(Size(64, 64), 3), -2))
    assert "--only drone" in run_json(*roomy, "--only", "gpu")["next"]

    refusal = run_cli(*roomy, "--budget", 0, "--plan", exit_code=1)
    assert "least that is feasible is --budget" in refusal.stderr
    plan = run_json(*roomy, "--plan")
    assert plan["drone_minutes"] > 0
    assert plan["training_hours"] > 0
    assert not (tmp_path / "out/runs").exists()

    # The GPU's machine does not know the device's settings.
    on_gpu = (*roomy, "--threads", 2, "--only", "gpu")
    for _ in range(2):
        assert "--only gpu" in run_json(*roomy, "--only", "drone")["next"]
        assert "--only drone" in run_json(*on_gpu)["next"]
    done = run_json(*roomy, "--only", "drone")

    winner = done["winner"]
    assert done["finished"]
    assert done["within_budget"]
    assert done["search"]["winner"]["energy_source"] == "simulated"
    assert (winner["simulated"], winner["untrained"]) == (True, False)
    assert winner["model_sha256"] == hashlib.sha256(Path(winner["file"]).read_bytes()).hexdigest()
    scores = run_json("eval", winner["file"], "--data", tmp_path / "data", "--split", "test")
    assert (winner["split"], winner["map50"]) == ("test", scores["map50"])
    assert "simulated" in Path(done["report_file"]).read_text()

    assert "--only gpu" in run_json(*roomy, "--epochs", 2, "--only", "drone")["next"]
    for labels in (tmp_path / "data/labels/test").iterdir():
        labels.write_text("0 0.5 0.5 0.1 0.1")
    assert run_json(*roomy, "--only", "drone")["winner"]["split"] == "test"
    assert len(list(tmp_path.glob("out/cache/accuracy-*"))) == 2
    for labels in (tmp_path / "data/labels/test").iterdir():
        labels.write_text("")
    assert run_json(*roomy, "--only", "drone")["winner"]["split"] == "val"


@pytest.mark.parametrize(
    ("wrong", "exit_code", "message"),
    [
        ((), 2, "Give --data, --device and --budget"),
        (("--budget", "half"), 2, "not a budget"),
        (("--budget", 5, "--baselines", "yolov8n,yolo13n"), 1, "yolo13n"),
        (("--budget", 5, "--baselines", "a/n.toml,b/n.toml"), 2, "a name of its own"),
        (("--budget", 5, "--base", "yolov8n"), 2, "needs a genome"),
        (("--budget", 5, "--data", "nowhere"), 1, "nowhere"),
        (("--budget", 5, "--epochs", 0), 2, "--epochs"),
    ],
)
def test_mistakes_end_it_before_any_measuring(optimize, tmp_path, wrong, exit_code, message):
    assert message in run_cli(*optimize, *wrong, exit_code=exit_code).stderr
    assert not (tmp_path / "out").exists()


def test_the_want_of_torch_is_told_before_any_measuring(optimize, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert "[train]" in run_cli(*optimize, "--budget", 5, exit_code=1).stderr
    assert not (tmp_path / "out").exists()


def test_the_drones_machine_needs_no_torch():
    imports = "import sys, xiyolo_host.cli.search_summary, xiyolo_host.cli.training_progress"
    subprocess.run(
        [sys.executable, "-c", f"{imports}; assert 'torch' not in sys.modules"], check=True
    )
