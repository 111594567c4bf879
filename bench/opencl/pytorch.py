"""Times PyTorch on the f32 cases in the OpenCL benchmark's TSV file, and compares the two."""

import argparse
import csv
import importlib.util
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from statistics import geometric_mean
from typing import TYPE_CHECKING

if TYPE_CHECKING or importlib.util.find_spec("torch"):
    import torch
else:
    torch = None

Row = dict[str, str]
Call = Callable[[], "torch.Tensor"]
PASSES = 5
CALLS = 10


def numbers(row: Row, column: str) -> list[int]:
    return [int(size) for size in row[column].split("x")]


def ways_to_pool(row: Row, device: str) -> list[Call]:
    """Every way in which PyTorch can state the case; perhaps none."""
    if row["dtype"] != "f32" or not row["window"] or row["pad_before"] != row["pad_after"]:
        return []
    window, stride, pad = (numbers(row, name) for name in ("window", "stride", "pad_before"))
    if any(2 * before > size for before, size in zip(pad, window, strict=True)):
        return []
    order = torch.channels_last if row["layout"] == "nhwc" else torch.contiguous_format
    x = torch.rand(numbers(row, "nchw"), device=device).contiguous(memory_format=order)
    pools = torch.nn.functional
    geometry = {"kernel_size": window, "stride": stride, "padding": pad}
    geometry["ceil_mode"] = row["ceil"] == "1"
    if row["op"] == "max":
        return [partial(pools.max_pool2d, x, **geometry)]
    ways = [partial(pools.avg_pool2d, x, **geometry, count_include_pad=row["include_pad"] == "1")]
    if window == list(x.shape[2:]) and not any(pad):
        ways.append(partial(pools.adaptive_avg_pool2d, x, 1))
    return ways


def time_on_card(call: Call) -> float:
    """Microseconds by device events. A graph keeps Python's own time out of it."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(CALLS):
            call()
    times = []
    for _ in range(PASSES):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        graph.replay()
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) * 1e3 / CALLS)
    return min(times)


def time_on_cpu(call: Call) -> float:
    times = []
    for _ in range(PASSES):
        start = time.perf_counter()
        call()
        times.append((time.perf_counter() - start) * 1e6)
    return min(times)


def best_time(row: Row, device: str) -> float | None:
    ways = ways_to_pool(row, device)
    for call in ways:
        if call().numel() != int(row["outputs"]):
            sys.exit(f"PyTorch gives {row['layer']} another output size than nnpool does")
    return min(map(time_on_cpu if device == "cpu" else time_on_card, ways), default=None)


def compare(rows: list[Row], device: str) -> None:
    print(f"{'layer':18} batch layout {'nnpool':>9} {'PyTorch':>9} speedup")
    speedups = defaultdict(list)
    for row in rows:
        ours, theirs = float(row["nnpool_us"]), best_time(row, device)
        if theirs is None:
            continue
        print(
            f"{row['layer']:18} {row['batch']:>5} {row['layout']:6}"
            f" {ours:9.1f} {theirs:9.1f} {theirs / ours:7.2f}"
        )
        speedups[int(row["batch"]), row["layout"]].append(theirs / ours)
    print("\nSpeedup over PyTorch in f32, geometric mean")
    for (batch, layout), ratios in sorted(speedups.items()):
        print(f"batch {batch:<4} {layout} {geometric_mean(ratios):7.2f}  ({len(ratios)} layers)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tsv")
    parser.add_argument("--cpu", action="store_true", help="run PyTorch on the CPU instead")
    arguments = parser.parse_args()
    if torch is None or not (arguments.cpu or torch.cuda.is_available()):
        print(f"\nSkipped PyTorch: {sys.executable} has none that finds a CUDA device.")
        return
    with open(arguments.tsv, encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    card = "the CPU" if arguments.cpu else torch.cuda.get_device_name()
    print(f"\nPyTorch {torch.__version__} on {card}; nnpool on {rows[0]['device']}.\n")
    with torch.inference_mode():
        compare(rows, "cpu" if arguments.cpu else "cuda")


if __name__ == "__main__":
    main()
