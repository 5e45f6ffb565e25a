"""Train Ultralytics' YOLOv8n from scratch, offline, and keep its times and test detections.

Run this file with the Python of a venv that has Ultralytics; it imports nothing of ours.
"""

import argparse
import json
import os
import shutil
import time
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

SPLITS = ("train", "val", "test")


def copy_voc_as_yolo(source: Path, copy: Path) -> list[str]:
    """Write a VOC data set in the only layout that the peer reads, and return its classes."""
    roots = {path.stem: ElementTree.parse(path) for path in source.glob("Annotations/*.xml")}
    names = sorted({str(n.text) for root in roots.values() for n in root.findall("object/name")})
    for split in SPLITS:
        for kind in ("images", "labels"):
            (copy / kind / split).mkdir(parents=True)
        for stem in (source / "ImageSets/Main" / f"{split}.txt").read_text().split():
            shutil.copyfile(source / f"JPEGImages/{stem}.jpg", copy / f"images/{split}/{stem}.jpg")
            lines = yolo_lines(roots[stem], names)
            (copy / f"labels/{split}/{stem}.txt").write_text("".join(lines))
    return names


def yolo_lines(root: Any, names: list[str]) -> list[str]:
    width, height = (float(root.findtext(f"size/{side}")) for side in ("width", "height"))
    lines = []
    for item in root.findall("object"):
        x1, y1, x2, y2 = (
            float(item.findtext(f"bndbox/{edge}")) for edge in ("xmin", "ymin", "xmax", "ymax")
        )
        if x2 > x1 and y2 > y1:
            lines.append(
                f"{names.index(item.findtext('name'))} {(x1 + x2) / 2 / width} "
                f"{(y1 + y2) / 2 / height} {(x2 - x1) / width} {(y2 - y1) / height}\n"
            )
    return lines


def copy_data(source: Path, copy: Path) -> Path:
    """The peer writes caches beside the labels, so it gets a copy. Returns the data.yaml."""
    import yaml

    if (source / "data.yaml").exists():
        names = yaml.safe_load((source / "data.yaml").read_text())["names"]
        for kind in ("images", "labels"):
            for path in source.glob(f"{kind}/*/*"):
                target = copy / path.relative_to(source)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, target)
    else:
        names = copy_voc_as_yolo(source, copy)
    description = {"path": str(copy), "names": names} | {s: f"images/{s}" for s in SPLITS}
    (copy / "data.yaml").write_text(yaml.safe_dump(description))
    return copy / "data.yaml"


def keep_offline(config: Path) -> None:
    from importlib.metadata import distribution

    os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=str(config))
    # Without a font of this name the peer would try to download one for its plots.
    font = distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf")
    for folder in (config, config / "Ultralytics"):
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(str(font), folder / "Arial.ttf")


def train(data: Path, out: Path, size: int, epochs: int, batch: int, device: str) -> dict[str, Any]:
    started_s, started_cpu_s = time.perf_counter(), time.process_time()
    import ultralytics

    ultralytics.settings.update({"sync": False})
    model = ultralytics.YOLO("yolov8n.yaml")
    marks_s: list[float] = []
    for event in ("on_train_epoch_start", "on_train_epoch_end"):
        model.add_callback(event, lambda _: marks_s.append(time.perf_counter()))
    model.train(
        data=str(data), imgsz=size, epochs=epochs, batch=batch, device=device, cache=True,
        close_mosaic=epochs // 5, pretrained=False, project=str(out), name="run",
    )  # fmt: skip
    images = epochs * len(list(data.parent.glob("images/train/*")))
    return {
        "version": ultralytics.__version__,
        "wall_s": time.perf_counter() - started_s,
        "cpu_s": time.process_time() - started_cpu_s,
        "images_per_s": images / (sum(marks_s[1::2]) - sum(marks_s[::2])),
    }


def detect_test_split(out: Path, size: int, device: str) -> dict[str, Any]:
    """For each image's stem, rows of x1, y1, x2, y2 in its own pixels, score and class."""
    import ultralytics

    model = ultralytics.YOLO(str(out / "run/weights/best.pt"))
    results = model.predict(
        str(out / "data/images/test"), imgsz=size, conf=0.001, iou=0.7, max_det=300,
        device=device, stream=True, verbose=False,
    )  # fmt: skip
    rows = {Path(result.path).stem: result.boxes.data.tolist() for result in results}
    return {"classes": list(model.names.values()), "detections": rows}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--size", type=int, required=True)
    parser.add_argument("--epochs", type=int, required=True)
    parser.add_argument("--batch", type=int, default=16)
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()
    out = args.out.resolve()
    data = copy_data(args.data, out / "data")
    keep_offline(out / "config")
    os.chdir(out)
    times = train(data, out, args.size, args.epochs, args.batch, args.device)
    (out / "times.json").write_text(json.dumps(times))
    (out / "test.json").write_text(json.dumps(detect_test_split(out, args.size, args.device)))


if __name__ == "__main__":
    main()
