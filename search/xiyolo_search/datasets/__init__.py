"""Data sets in YOLO, Pascal VOC, COCO and LabelMe layouts, and their images as inputs."""

from xiyolo_search.datasets.images import load_image
from xiyolo_search.datasets.letterbox import PAD_GREY, Letterbox, load_input, resize
from xiyolo_search.datasets.loading import load_dataset
from xiyolo_search.datasets.samples import Dataset, Sample, input_size_for, spread
from xiyolo_search.datasets.shapes import write_shapes_dataset

__all__ = [
    "PAD_GREY",
    "Dataset",
    "Letterbox",
    "Sample",
    "input_size_for",
    "load_dataset",
    "load_image",
    "load_input",
    "resize",
    "spread",
    "write_shapes_dataset",
]
