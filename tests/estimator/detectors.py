"""The measured detectors that ship with the project, and small made-up networks."""

from functools import cache

import numpy as np

from tests.shared_data import ROOT
from xiyolo_estimator.csv_samples import read_samples
from xiyolo_estimator.features import features_of
from xiyolo_estimator.op_table import Op, OpTable

ENERGY_CSV = ROOT / "data/gpu-detector-energy/energy.csv"
OPS_CSV = ROOT / "data/gpu-detector-energy/ops.csv.gz"


@cache
def devices():
    return read_samples(ENERGY_CSV, OPS_CSV)


@cache
def features_and_energies(device="h100-fp16-b8"):
    samples = devices()[device]
    features = np.array([features_of(sample.table) for sample in samples])
    return features, np.array([sample.net_mj for sample in samples])


def conv(channels, side, kernel=3):
    weights, shape = channels**2 * kernel**2, (1, channels, side, side)
    return Op("conv", kernel, 1, 1, channels, channels * side**2, shape, weights, weights * side**2)


def pointwise(name, channels, side, producers=None):
    shape = (1, channels, side, side)
    return Op(name, 0, 0, 0, channels, channels * side**2, shape, producers=producers)


def plain_network(channels, side, kernel=3):
    return OpTable((conv(channels, side, kernel), pointwise("silu", channels, side)))
