from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.networks.genomes import random_genome
from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.networks.architecture import build_graph
from xiyolo_search.networks.genome import StageGenes, read_genome, write_genome
from xiyolo_search.networks.size import Size

STORED = Path(__file__).with_name("fixtures") / "genome-v1.toml"


def read_edited(tmp_path, old, new):
    assert old in STORED.read_text()
    path = tmp_path / "edited.toml"
    path.write_bytes(STORED.read_text().replace(old, new).encode())
    return read_genome(path)


def test_a_version_1_file_opens():
    genome = read_genome(STORED)
    assert (genome.size, genome.classes, genome.head_repeats) == (Size(height=64, width=96), 3, 1)
    assert genome.stages[1] == StageGenes(repeats=1, width=8, r=1.0, k=3, t="lite")
    assert (genome.block, genome.strides) == ("split", (8, 16, 32))


def test_a_version_2_file_opens():
    genome = read_genome(STORED.with_name("genome-v2.toml"))
    assert genome == replace(read_genome(STORED), block="plain", strides=(4, 16))


@pytest.mark.parametrize("typed", ["[4]", "[ 4.0, ]", "4", '"4"'])
def test_one_stride_may_be_typed_with_no_brackets(tmp_path, typed):
    genome = read_edited(tmp_path, "classes = 3", f"classes = 3\nstrides = {typed}")
    assert repr(genome.strides) == "(4,)"


def test_any_genome_reads_back(tmp_path):
    random = np.random.default_rng(0)
    for _ in range(30):
        genome = random_genome(random)
        write_genome(tmp_path / "g.toml", genome)
        assert read_genome(tmp_path / "g.toml") == genome


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("version", "\ufeffversion"),
        ("[stages]", "# Tried on Tuesday, café roof\n\n[Stages]"),
        ('"lite"', "'Lite'"),
        ("r = 1,", "R = 1.0,"),
        ("width = 8,", "width = 8.0,"),
        ("k = 3", 'k = "3"'),
        (" = ", "\N{NO-BREAK SPACE}= "),
        ("96x64", "96 X 64"),
    ],
)
def test_a_file_as_people_type_it_is_the_same_genome(tmp_path, old, new):
    assert repr(read_edited(tmp_path, old, new)) == repr(read_genome(STORED))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "version = 3", "newer XiYOLO"),
        ("classes = 3", "classes = 3\nstrides = [16]", r"must be one of \[4\], \[4, 16\]"),
        ("classes = 3", "classes = 3\nblock = 'c2f'", '"split", "plain"'),
        ("version = 1", "", "lacks 'version'"),
        ("repeats = 0", "repeat = 0", "backbone1 has the unknown key 'repeat'"),
        ("width = 8,", "width = 12,", "backbone1's width is 12, and must be a multiple of 8"),
        ("repeats = 0", "repeats = 1000000000", "from 0 to 12"),
        ("repeats = 0", "repeats = true", "repeats is True"),
        ("r = 1,", "r = nan,", "one of 0.25, 0.5, 1.0"),
        ('"lite"', "lite", "line 10"),
        ("96x64", "100x64", "nearest size is 96x64"),
        ("classes = 3", "classes = 0", "from 1 to 5000"),
        ("[stages]", "#" * 200_000, "larger than"),
        ("classes = 3", "classes = " + "[" * 5000, "not TOML"),
    ],
    ids=lambda text: text[:20],
)
def test_a_fault_is_named_with_its_file(tmp_path, old, new, message):
    with pytest.raises(XiyoloError, match=rf"edited\.toml.*{message}"):
        read_edited(tmp_path, old, new)


def test_a_mistyped_file_builds_or_is_refused(tmp_path):
    random, refused = np.random.default_rng(0), 0
    for _ in range(300):
        content = bytearray(STORED.read_bytes())
        content[random.integers(len(content))] = random.choice(list(b'0189 .-"[{=\n\xff'))
        (tmp_path / "g.toml").write_bytes(content)
        try:
            build_graph(read_genome(tmp_path / "g.toml"))
        except XiyoloError:
            refused += 1
    assert 200 < refused < 300
