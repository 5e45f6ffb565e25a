"""What a graph is built from: a genome, or a baseline's name, size and classes."""

from xiyolo_search.networks.baselines import Baseline, baseline_graph
from xiyolo_search.networks.genome import Genome
from xiyolo_search.networks.graph import Graph
from xiyolo_search.networks.xiyolo import xiyolo_graph

Architecture = Genome | Baseline


def build_graph(architecture: Architecture) -> Graph:
    if isinstance(architecture, Genome):
        return xiyolo_graph(architecture)
    return baseline_graph(architecture)
