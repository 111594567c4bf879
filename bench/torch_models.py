"""Times torchvision's models on one thread, in both memory formats, with and without nnpool."""

import argparse
import copy
import random
import statistics
import time
from contextlib import nullcontext

import torch
import torchvision
from nnpool.torch import accelerate

MODELS = ["squeezenet1_1", "googlenet", "inception_v3", "resnet18", "densenet121"]
FORMATS = [torch.contiguous_format, torch.channels_last]
HEADINGS = ["Default", "With nnpool", "Gain", "`channels_last`", "With nnpool", "Gain"]

Times = dict[tuple[torch.memory_format, bool], list[float]]


def milliseconds(model: torch.nn.Module, x: torch.Tensor, with_nnpool: bool) -> float:
    start = time.perf_counter()
    with accelerate() if with_nnpool else nullcontext():
        model(x)
    return 1e3 * (time.perf_counter() - start)


def measure(name: str, rounds: int) -> Times:
    """Each round runs all four variants in a new order, so that drift hits them alike."""
    options = {"init_weights": False} if name in ("googlenet", "inception_v3") else {}
    model = torchvision.models.get_model(name, **options).eval()
    size = 299 if name == "inception_v3" else 224
    x = torch.randn(1, 3, size, size)
    runs = {f: (copy.deepcopy(model).to(memory_format=f), x.to(memory_format=f)) for f in FORMATS}
    times: Times = {(f, with_nnpool): [] for f in FORMATS for with_nnpool in (False, True)}
    for _ in range(1 + rounds):
        for memory_format, with_nnpool in random.sample([*times], len(times)):
            elapsed = milliseconds(*runs[memory_format], with_nnpool)
            times[memory_format, with_nnpool].append(elapsed)
    return {variant: samples[1:] for variant, samples in times.items()}  # The first is cold.


def cells(plain: list[float], ours: list[float]) -> list[str]:
    gain = statistics.median(a / b for a, b in zip(plain, ours, strict=True))
    return [*(f"{statistics.median(samples):.1f} ms" for samples in (plain, ours)), f"{gain:.2f}x"]


def print_row(*row: str) -> None:
    print("|", " | ".join(row), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS, help="torchvision's names for them")
    parser.add_argument("--rounds", type=int, default=31, help="default: %(default)s")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if unknown := set(arguments.models) - set(torchvision.models.list_models(torchvision.models)):
        parser.error(f"torchvision has no classifier named {', '.join(sorted(unknown))}")

    random.seed(0)
    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    print(
        f"PyTorch {torch.__version__}, batch 1, one thread, medians of {arguments.rounds} rounds\n"
    )
    print_row("Model", *HEADINGS)
    print_row("---", *["---:"] * len(HEADINGS))
    for name in arguments.models:
        times = measure(name, arguments.rounds)
        print_row(name, *(cell for f in FORMATS for cell in cells(times[f, False], times[f, True])))


if __name__ == "__main__":
    main()
