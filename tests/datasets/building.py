"""Writes small data sets. Images are 100x50 and each holds one box by default."""

import json
import zlib

from PIL import Image

BOX = [10, 10, 50, 30]
YOLO_LINE = "0 0.3 0.4 0.4 0.4\n"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def write_image(path, size=(100, 50), **options):
    """Its colour follows its path, so that no two are copies of each other."""
    path.parent.mkdir(parents=True, exist_ok=True)
    colour = tuple(zlib.crc32("/".join(path.parts[-3:]).encode()).to_bytes(4)[:3])
    Image.new("RGB", size, colour).save(path, **options)
    return path


def write_yolo(images, labels, names=("a", "b"), suffix=".jpg", text=YOLO_LINE):
    for name in names:
        write_image(images / f"{name}{suffix}")
        write(labels / f"{name}.txt", text)


def voc_object(name="car", corners=(11, 11, 50, 30), extra=""):
    sides = zip(("xmin", "ymin", "xmax", "ymax"), corners, strict=True)
    box = "".join(f"<{side}>{value}</{side}>" for side, value in sides)
    return f"<object><name>{name}</name>{extra}<bndbox>{box}</bndbox></object>"


def voc_xml(*objects, size=(100, 50)):
    declared = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
    return f"<annotation>{declared}{''.join(objects or [voc_object()])}</annotation>"


def write_coco(path, file_names, categories=({"id": 1, "name": "car"},), **changes):
    box = {"category_id": categories[-1]["id"], "bbox": [10, 10, 40, 20]} | changes
    document = {
        "images": [{"id": i, "file_name": name} for i, name in enumerate(file_names)],
        "annotations": [{"id": i, "image_id": i} | box for i in range(len(file_names))],
        "categories": categories,
    }
    return write(path, json.dumps(document))


def stems(dataset):
    return {name: [s.path.stem for s in samples] for name, samples in dataset.splits.items()}


def boxes(samples):
    return [sample.boxes.round(2).tolist() for sample in samples]
