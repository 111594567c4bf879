"""The random layers: their range, and that the benchmark reads them."""

import csv
import os
import random
import subprocess
import sys

import draw_layers
import pytest


def test_a_seed_fixes_the_list():
    assert draw_layers.draw_list(1, 20) == draw_layers.draw_list(1, 20)
    assert draw_layers.draw_list(1, 20) != draw_layers.draw_list(2, 20)


def test_the_layers_cover_their_range_within_the_limits():
    rng = random.Random(1)
    layers = [draw_layers.draw_layer(rng) for _ in range(1000)]
    assert len({(layer.group, layer.op, layer.pad > 0) for layer in layers}) == 10
    assert {layer.batch for layer in layers} == {1, 2, 3, 4}
    assert {layer.stride for layer in layers if layer.group == "small window"} == {1, 2, 3}
    assert {layer.channels % 16 for layer in layers} == set(range(16))
    assert sum(layer.image[0] != layer.image[1] for layer in layers) > 800
    assert max(layer.elements() for layer in layers) <= draw_layers.MOST_ELEMENTS
    assert max(layer.taps() for layer in layers) <= draw_layers.MOST_TAPS


def test_the_benchmark_runs_each_layer_in_two_types_and_layouts(tmp_path):
    layers, results = tmp_path / "layers.tsv", tmp_path / "results.tsv"
    layers.write_text(draw_layers.draw_list(1, 12))
    flags = ["--passes=1", "--no-peers", "--no-check", "--tsv", results]
    subprocess.run([os.environ["NNPOOL_BENCH"], layers, *flags], check=True, capture_output=True)
    rows = list(csv.DictReader(results.read_text().splitlines(), delimiter="\t"))
    assert len(rows) == 48
    assert {row["dtype"] for row in rows} == {"f32", "s8"}


@pytest.mark.parametrize("count", [0, 1001])
def test_a_count_that_the_benchmark_cannot_read_is_refused(count):
    command = [sys.executable, draw_layers.__file__, "--seed=1", f"--count={count}"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert "from 1 to 1000" in done.stderr
