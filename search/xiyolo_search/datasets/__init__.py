"""Data sets in YOLO, Pascal VOC and COCO layouts, and their images as a network takes them."""

from xiyolo_search.datasets.images import load_image
from xiyolo_search.datasets.letterbox import PAD_GREY, Letterbox, resize
from xiyolo_search.datasets.loading import load_dataset
from xiyolo_search.datasets.samples import Dataset, Sample, input_size_for
from xiyolo_search.datasets.shapes import write_shapes_dataset

__all__ = [
    "PAD_GREY",
    "Dataset",
    "Letterbox",
    "Sample",
    "input_size_for",
    "load_dataset",
    "load_image",
    "resize",
    "write_shapes_dataset",
]
