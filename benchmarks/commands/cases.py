"""What is timed. In each text, {n} is the input's size and {NAME} what inputs.NAME makes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Peer:
    name: str
    imports: str
    call: str
    has_own_venv: bool = False


@dataclass(frozen=True)
class Case:
    cli: str
    call: str
    """The same job, with the names of `xiyolo_host`."""
    unit: str
    sizes: tuple[object, ...]
    work: str
    """A key of `WORK`."""
    peer: Peer | None = None

    @property
    def command(self) -> str:
        return self.cli.split()[0]


# Time is real work while the stack holds a `module:function` that matches.
_DEVICE = r"xiyolo_host\.devices\.|paramiko"
_INFERENCE = r"(tflite_detector|inference):__call__"
_STEPS = r"training\.(learner:step|batches)"
_SCORING = r"evaluator:evaluate|training\.statistics"
_ANALYSIS = r"xiyolo_host\.(traces|analysis|runs)\."
WORK = {
    "device": _DEVICE,
    "inference": _INFERENCE,
    "reading, inference, drawing": r"detect_files:detect_files concurrent",
    "steps": _STEPS,
    "choosing, scoring": r"genome_search:search_genomes",
    "device, steps, scoring": f"{_DEVICE}|{_STEPS}|{_SCORING}",
    "analysis": _ANALYSIS,
    "analysis, fit": rf"{_ANALYSIS}|xiyolo_estimator\.",
    "analysis, figures": rf"{_ANALYSIS}|matplotlib",
    "parsing, prediction": r"xiyolo_estimator\.|op_table|build_graph",
    "conversion, check": r":export_tflite|export\.check|untrained",
}


def _ultralytics(call: str) -> Peer:
    imports = "from benchmarks.training.ultralytics_peer import *; keep_offline(Path.cwd())\n"
    return Peer("Ultralytics", f"{imports}from ultralytics import YOLO", call, has_own_venv=True)


_BRIEFLY = "--device sim --max-seconds 2"
_MODEL = "YOLO('{trained}/model.tflite', task='detect')"

CASES = [
    Case(
        "replay {log} --marks {log.parent}/log.marks",
        "assert replay('{log}', LogOptions(marks=['{log.parent}/log.marks']))[0].net_mj",
        "rows",
        (800_000, 8_000_000),
        "analysis",
        Peer("`read_csv`", "import pandas", "pandas.read_csv('{log}')"),
    ),
    Case("compare {runs}", "compare(load_results(['{runs}']))", "runs", (5, 50), "analysis"),
    Case(
        "report {runs}",
        "write_report(load_results(['{runs}']), 'report.html')",
        "runs",
        (5, 50),
        "analysis, figures",
    ),
    Case("fit {runs} --out e.json", "fit('{runs}', 'e.json')", "runs", (10, 100), "analysis, fit"),
    Case(
        "predict {models} --estimator {estimator}",
        "predict('{models}', '{estimator}')",
        "files",
        (5, 50),
        "parsing, prediction",
    ),
    Case(
        "scale xiyolo-n --estimator {estimator} {budget_flags}",
        "scale('xiyolo-n', 'out', {budgets}, '{estimator}')",
        "budgets",
        (1, 10),
        "parsing, prediction",
    ),
    Case(
        "export {n} --out m.tflite",
        "export_model(load_network('{n}'), 'm.tflite')",
        "",
        ("yolov5n", "yolov5m"),
        "conversion, check",
    ),
    Case(
        "export {trained}/run --size 416x416 --out m.tflite --precision int8 --data {frames}",
        "export_model(load_network('{trained}/run', size='416x416'), 'm.tflite', 'int8', "
        "load_dataset('{frames}'))",
        "images, int8",
        (12, 120),
        "conversion, check",
    ),
    Case(
        "eval {trained}/model.tflite --data {frames}",
        "evaluate_model('{trained}/model.tflite', '{frames}')",
        "images, .tflite",
        (20, 200),
        "inference",
        _ultralytics(
            _MODEL + ".val(data='{frames}/data.yaml', imgsz=416, plots=False, project=Path.cwd())"
        ),
    ),
    Case(
        "eval {trained}/run --size 416x416 --data {frames}",
        "evaluate_model('{trained}/run', '{frames}', size='416x416')",
        "images, a run",
        (20, 200),
        "inference",
    ),
    Case(
        "detect {trained}/model.tflite {frames}/images/val",
        "detect_files(load_detector('{trained}/model.tflite').detector, '{frames}/images/val')",
        "images",
        (20, 200),
        "reading, inference, drawing",
        _ultralytics(
            f"for _ in {_MODEL}.predict('{{frames}}/images/val', imgsz=416, save=True, "
            "stream=True, project=Path.cwd()): pass"
        ),
    ),
    Case(
        "train yolov8n --data {thumbnails} --epochs 2 --size 128x128 --out run",
        "train('yolov8n', load_dataset('{thumbnails}'), 'run', Training(2), size='128x128')",
        "images",
        (24, 240),
        "steps",
        _ultralytics("train(Path('{thumbnails}/data.yaml'), Path.cwd(), 128, 2, 8, 'cpu')"),
    ),
    Case(
        "search --supernet {supernet} --estimator {estimator} --budget 1x:yolo12n "
        "--evaluations {n} --out out",
        "search('{supernet}', '{estimator}', '1x:yolo12n', 'out', SearchOptions({n}))",
        "subnets",
        (5, 50),
        "choosing, scoring",
    ),
    Case("doctor --device SSH", "diagnose('SSH')", "board", (1,), "device"),
    Case("deploy {models} --device SSH", "deploy('SSH', ['{models}'])", "files", (2, 20), "device"),
    Case(
        "measure xiyolo-n@192 --device sim --max-seconds {n} --tolerance 0.01",
        "assert measure('xiyolo-n@192', 'sim', Settings(max_seconds={n}, tolerance_percent=0.01))"
        "[0].latency_ms",
        "s at most",
        (2, 20),
        "device",
    ),
    Case(
        f"calibrate --samples 2 --size {{n}} {_BRIEFLY}",
        "calibrate('sim', Settings(max_seconds=2, size='{n}'), samples=2)",
        "px, 2 networks",
        (96, 320),
        "device",
    ),
    Case(
        "optimize --data {thumbnails} --budget 5000 --base xiyolo-n --samples 2 "
        f"--supernet-epochs 2 --epochs 2 --evaluations 5 {_BRIEFLY}",
        "optimize(Mission(Request('{thumbnails}', 5000, base='xiyolo-n', samples=2, "
        "supernet_epochs=2, epochs=2, search=SearchOptions(5)), "
        "Bench(find_device('sim'), Settings(max_seconds=2)), 'out'))",
        "images",
        (24, 240),
        "device, steps, scoring",
    ),
]
