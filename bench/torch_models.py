"""Times torchvision's models on one thread, in both memory formats, with and without nnpool."""

import argparse
import random
import statistics
import time
import warnings
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial

import torch
import torchvision
from nnpool.torch import accelerate

MODELS = ["squeezenet1_1", "googlenet", "inception_v3", "resnet18", "densenet121"]
# The smallest of each family, where the cost of a call shows most.
FAMILIES = """
    alexnet convnext_tiny densenet121 efficientnet_b0 efficientnet_v2_s googlenet inception_v3
    maxvit_t mnasnet0_5 mobilenet_v2 mobilenet_v3_small regnet_x_400mf regnet_y_400mf resnet18
    resnext50_32x4d shufflenet_v2_x0_5 squeezenet1_1 swin_t swin_v2_t vgg11 vit_b_32 wide_resnet50_2
"""
FORMATS = [torch.contiguous_format, torch.channels_last]
HEADINGS = ["Default", "With nnpool", "Gain", "`channels_last`", "With nnpool", "Gain"]

Times = dict[tuple[torch.memory_format, bool], list[float]]


def milliseconds(run: Callable[[], object], with_nnpool: bool) -> float:
    start = time.perf_counter()
    with accelerate() if with_nnpool else nullcontext():
        run()
    return 1e3 * (time.perf_counter() - start)


def training_step(model: torch.nn.Module, optimiser: torch.optim.SGD, x: torch.Tensor) -> None:
    optimiser.zero_grad()
    torch.nn.functional.cross_entropy(model(x), torch.zeros(len(x), dtype=torch.int64)).backward()
    optimiser.step()


def make_run(
    name: str, task: str, batch: int, memory_format: torch.memory_format
) -> Callable[[], object]:
    torch.manual_seed(0)
    inception = name in ("googlenet", "inception_v3")
    options = {"init_weights": False, "aux_logits": False} if inception else {}
    size = 299 if name == "inception_v3" else 224
    x = torch.randn(batch, 3, size, size).to(memory_format=memory_format)
    if task == "quantised":
        with warnings.catch_warnings(action="ignore"):  # Of deprecations, and of random weights.
            model = torchvision.models.get_model(f"quantized_{name}", quantize=True, **options)
            model(x)
        return partial(model, x)
    model = torchvision.models.get_model(name, **options).to(memory_format=memory_format)
    if task == "training":
        return partial(training_step, model, torch.optim.SGD(model.parameters(), lr=1e-5), x)
    return partial(model.eval(), x)


def measure(name: str, task: str, batch: int, rounds: int) -> Times:
    """Each round runs all four variants in a new order, so that drift hits them alike."""
    runs = {f: make_run(name, task, batch, f) for f in FORMATS}
    times: Times = {(f, with_nnpool): [] for f in FORMATS for with_nnpool in (False, True)}
    for _ in range(1 + rounds):
        for memory_format, with_nnpool in random.sample([*times], len(times)):
            elapsed = milliseconds(runs[memory_format], with_nnpool)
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
    parser.add_argument("--families", action="store_true", help="one model of every family")
    parser.add_argument(
        "--task", choices=["inference", "training", "quantised"], default="inference"
    )
    parser.add_argument("--batch", type=int, default=1, help="default: %(default)s")
    arguments = parser.parse_args()
    models = FAMILIES.split() if arguments.families else arguments.models
    if min(arguments.rounds, arguments.batch) < 1:
        parser.error("--rounds and --batch must be at least 1")
    module = (
        torchvision.models.quantization if arguments.task == "quantised" else torchvision.models
    )
    known = {name.removeprefix("quantized_") for name in torchvision.models.list_models(module)}
    if unknown := set(models) - known:
        parser.error(f"torchvision has no such classifier: {', '.join(sorted(unknown))}")

    random.seed(0)
    torch.set_num_threads(1)
    torch.set_grad_enabled(arguments.task == "training")
    print(
        f"PyTorch {torch.__version__}, {arguments.task}, batch {arguments.batch}, one thread, "
        f"medians of {arguments.rounds} rounds\n"
    )
    print_row("Model", *HEADINGS)
    print_row("---", *["---:"] * len(HEADINGS))
    for name in models:
        times = measure(name, arguments.task, arguments.batch, arguments.rounds)
        print_row(name, *(cell for f in FORMATS for cell in cells(times[f, False], times[f, True])))


if __name__ == "__main__":
    main()
