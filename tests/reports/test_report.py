import csv
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from tests.cli import run_cli, run_json
from tests.reports.examples import GPU_TRACES, RUN_FILE, result_of, saved
from xiyolo_estimator.errors import UsageError, XiyoloError
from xiyolo_host.analysis.summary import summarise
from xiyolo_host.analysis.trace import Trace
from xiyolo_host.replaying import LogOptions, replay
from xiyolo_host.reports.accuracy import match_scores, pareto_fronts, read_accuracy
from xiyolo_host.reports.report import report_figures, write_report

ODD_NAMES = ["<img src=x onerror=alert(1)>", "=1+1", r"_a&b $\x{$ 50%", "模型\x1b[31m"]


def svg_texts(path):
    return [each.text for each in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A report of a real log, a run file and saved results, with its exported files."""
    folder = tmp_path_factory.mktemp("report")
    results = [result_of(name, 40 + 20 * index) for index, name in enumerate(ODD_NAMES)]
    (folder / "map.csv").write_text("model,map50\n=1+1,0.61\npower.csv,0.7\n")
    written = run_json(
        *("report", GPU_TRACES / "a013-blocks", RUN_FILE, saved(folder / "r.json", *results)),
        *("--out", folder / "report.html", "--accuracy", folder / "map.csv"),
        *("--export", folder / "paper", "--title", "<i>Flight</i>"),
    )
    assert len(written["exported"]) == 7
    return folder


def test_the_page_works_offline_in_a_browser(folder):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    events = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, timeout=300_000).new_page()
        page.set_default_timeout(300_000)
        page.route(lambda url: not url.startswith("file:"), lambda route: route.abort())
        for kind in ("requestfailed", "console", "pageerror", "dialog"):
            page.on(kind, lambda event: events.append(event))
        page.goto((folder / "report.html").as_uri())

        assert page.inner_text("h1") == "<i>Flight</i>"
        names = page.locator("#results td:first-child").all_inner_texts()
        assert names[2:] == [*ODD_NAMES[:3], r"模型\x1b[31m"]
        assert "not all measured alike" in page.inner_text("body")
        widths = page.eval_on_selector_all("img", "all => all.map(image => image.naturalWidth)")
        assert len(widths) == 5
        assert min(widths) > 0
        with page.expect_download() as download:
            page.click("text=Save as CSV")
        assert download.value.path().read_bytes() == (folder / "paper/results.csv").read_bytes()
        page.set_viewport_size({"width": 390, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert events == []


def test_figures_hold_names_as_text_and_frame_counts(folder):
    assert set(ODD_NAMES[:3]) <= set(svg_texts(folder / "paper/energy.svg"))
    assert {"measured", "fitted", "load"} <= set(svg_texts(folder / "paper/trace-1.svg"))
    frames = np.loadtxt(GPU_TRACES / "a013-blocks/marks.csv", delimiter=",", skiprows=1)[:, 2].sum()
    assert f"{frames:,.0f} frames" in " ".join(svg_texts(folder / "paper/cumulative.svg"))


def test_tables_keep_names_as_text(folder):
    with (folder / "paper/results.csv").open(encoding="utf-8", newline="") as file:
        row = list(csv.DictReader(file))[3]
    assert (row["model"], float(row["net_mj"]), row["accuracy"]) == ("'=1+1", 60, "0.61")
    latex = (folder / "paper/results.tex").read_text(encoding="utf-8")
    assert r"\_a\&b \$\textbackslash{}x\{\$ 50\% & gpu fp16 & 80.00 $\pm$ 2.00" in latex


def test_other_files_are_not_replaced_unless_asked(tmp_path):
    results, page = [result_of("a", 50)], tmp_path / "page.html"
    page.write_text("mine")
    with pytest.raises(XiyoloError, match="not an earlier report"):
        write_report(results, page)
    assert page.read_text() == "mine"
    write_report(results, page, overwrite=True, export=tmp_path, figure_format="png")
    assert Image.open(tmp_path / "energy.png").width == 1800
    with pytest.raises(XiyoloError, match=r"energy\.png exists"):
        write_report(results, page, export=tmp_path, figure_format="png")
    write_report(results, page, title="Second")
    assert "Second" in page.read_text(encoding="utf-8")


def test_figures_come_at_the_width_of_a_column(tmp_path):
    run_cli(
        *("report", GPU_TRACES / "a013-blocks", "--name", "Ours", "--width", "88.9mm"),
        *("--out", tmp_path / "a.html", "--export", tmp_path),
    )
    assert "Ours" in svg_texts(tmp_path / "energy.svg")
    for name in ("energy", "cumulative", "trace-1"):
        assert ElementTree.parse(tmp_path / f"{name}.svg").getroot().get("width") == "252pt"


def test_nothing_falls_outside_a_narrow_figure():
    long_name = "ssdlite_mobilenet_v2_coco_quantised.tflite"
    results = replay([GPU_TRACES / "a013-blocks", RUN_FILE], LogOptions(name=[long_name, "b"]))
    figures = report_figures(results, width_in=3.3, accuracy={long_name: 0.5, "b": 0.4})
    assert list(figures) == ["energy", "accuracy", "cumulative", "trace-1", "trace-2"]
    for figure in figures.values():
        figure.draw_without_rendering()
        drawn = figure.get_tightbbox()
        assert min(drawn.min) >= 0
        assert all(drawn.max <= figure.get_size_inches())


@pytest.mark.parametrize(
    ("name", "settings", "advice"),
    [
        ("figure.PDF", {}, "--export DIR --format pdf"),
        ("a.html", {"width_in": 85}, "85mm"),
        ("a.html", {"figure_format": "docx"}, "svg, png, pdf"),
    ],
)
def test_slips_in_asking_for_a_figure(name, settings, advice, tmp_path):
    with pytest.raises(UsageError, match=advice):
        write_report([result_of("a", 50)], tmp_path / name, **settings)


def test_a_failed_result_is_listed_and_a_simulated_one_marked(tmp_path):
    results = [result_of("a", 50, simulated=True), replace(result_of("b", 1), error="It crashed.")]
    run_cli("report", saved(tmp_path / "r.json", *results), "--out", tmp_path / "a", exit_code=1)
    page = (tmp_path / "a").read_text(encoding="utf-8")
    assert "<b>b</b> failed: It crashed." in page
    assert "<td>a (simulated)</td>" in page
    run_cli("report", tmp_path / "gone.jsonl", "--out", tmp_path / "b", exit_code=1)
    assert not (tmp_path / "b").exists()


def test_a_long_trace_makes_a_small_page_that_keeps_its_spike(tmp_path):
    power_w = np.random.default_rng(0).normal(5, 0.1, 1_000_000)
    power_w[123_457] = 800
    result = summarise("log", Trace(np.arange(len(power_w)) / 1e5, power_w), None)
    assert write_report([result], tmp_path / "a.html", export=tmp_path).path.stat().st_size < 3e5
    assert "800" in svg_texts(tmp_path / "trace-1.svg")


def test_the_front_holds_what_nothing_measured_alike_beats():
    results = [
        result_of("small", 20),
        result_of("beaten", 40),
        result_of("runs/Large.tflite", 30, delegate="npu"),
        result_of("elsewhere", 90, board="Jetson"),
    ]
    scores = {"small": 0.3, "beaten": 0.5, "large": 0.5, "elsewhere": 0.1}
    fronts = pareto_fronts(match_scores("abcd", results, scores))
    assert [[entry.label for entry in front] for front in fronts] == [["a", "c"], ["d"]]


def test_a_score_is_not_lent_to_a_namesake_in_another_folder():
    results = [result_of("old/best.tflite", 20), result_of("new/best.tflite", 30)]
    entries = match_scores(["old", "new"], results, {"new/best.tflite": 0.5})
    assert [entry.accuracy for entry in entries] == [None, 0.5]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("model,map50,map50_95\na,0.9,0.5\nb,0.8,0.25\n", "mAP50-95"),
        ("\ufeffScores\r\n\r\nModel;mAP50-95\r\na;0,5\r\n\r\nb;0,25\r\n", "mAP50-95"),
        ("MODEL\tmAP@0.5\na\t0.5\nb\t0.25\nc\t\n", "mAP50"),
    ],
)
def test_accuracy_tables_as_people_save_them(tmp_path, text, name):
    (tmp_path / "map.csv").write_text(text, encoding="utf-8")
    assert read_accuracy(tmp_path / "map.csv") == (name, {"a": 0.5, "b": 0.25})


@pytest.mark.parametrize(
    ("text", "message"), [("model,size\na,1\n", "map50"), ("model,map\na,1\na,2\n", "line 3")]
)
def test_unclear_accuracy_tables_are_refused(tmp_path, text, message):
    (tmp_path / "map.csv").write_text(text)
    with pytest.raises(XiyoloError, match=message):
        read_accuracy(tmp_path / "map.csv")
