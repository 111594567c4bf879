"""Prints a seeded list of random 2-D layers for nnpool_bench. It knows nothing of the kernels."""

import argparse
import math
import random
from dataclasses import dataclass

# A choice that is listed more often is drawn more often.
GROUPS = [*["small window"] * 3, "large window", "global"]
BATCHES = [1, 1, 1, 2, 3, 4]
CHANNELS = (1, 1024)
SIDES = (4, 224)
MOST_ASPECT = 2
SMALL_WINDOWS = (2, 3)
LARGE_WINDOWS = (4, 13)
# These keep the slowest peers, and the reference that checks them, to seconds.
MOST_ELEMENTS = 2**20
MOST_TAPS = 2**24
MOST_LAYERS = 1000  # nnpool_bench reads no more.

COLUMNS = "name group op dtype n c h w kh kw sh sw pt pb pl pr ceil include_pad"


@dataclass(frozen=True)
class Layer:
    group: str
    op: str
    batch: int
    channels: int
    image: tuple[int, int]
    window: tuple[int, int]
    stride: int = 1
    pad: int = 0
    include_pad: bool = False

    def elements(self) -> int:
        return self.batch * self.channels * math.prod(self.image)

    def taps(self) -> int:
        outputs = [
            (side + 2 * self.pad - window) // self.stride + 1
            for side, window in zip(self.image, self.window, strict=True)
        ]
        return self.batch * self.channels * math.prod(outputs) * math.prod(self.window)

    def fits(self) -> bool:
        return (
            all(SIDES[0] <= side <= SIDES[1] for side in self.image)
            and all(window <= side for side, window in zip(self.image, self.window, strict=True))
            and self.elements() <= MOST_ELEMENTS
            and self.taps() <= MOST_TAPS
        )

    def row(self, name: str) -> str:
        shape = [self.batch, self.channels, *self.image]
        geometry = [*self.window, *[self.stride] * 2, *[self.pad] * 4]
        ceil = 0
        cells = [
            name,
            self.group,
            self.op,
            "f32,s8",
            *shape,
            *geometry,
            ceil,
            int(self.include_pad),
        ]
        return "\t".join(map(str, cells))


def log_uniform(rng: random.Random, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def draw_candidate(rng: random.Random, group: str) -> Layer:
    op, batch = rng.choice(["max", "avg"]), rng.choice(BATCHES)
    channels = round(log_uniform(rng, *CHANNELS))
    height = round(log_uniform(rng, *SIDES))
    image = height, round(height * log_uniform(rng, 1 / MOST_ASPECT, MOST_ASPECT))
    if group == "global":
        return Layer(group, op, batch, channels, image, window=image)
    if group == "small window":
        window = rng.randint(*SMALL_WINDOWS)
        stride = rng.randint(1, window)
    else:
        window = rng.randint(*LARGE_WINDOWS)
        stride = rng.choice([1, 2, 3, window])
    pad = rng.choice([0, window // 2])
    include_pad = op == "avg" and pad > 0 and rng.choice([False, True])
    return Layer(group, op, batch, channels, image, (window, window), stride, pad, include_pad)


def draw_layer(rng: random.Random) -> Layer:
    """Keeps the group when it draws again, so that the limits do not make large windows rare."""
    group = rng.choice(GROUPS)
    while True:
        layer = draw_candidate(rng, group)
        if layer.fits():
            return layer


def draw_list(seed: int, count: int) -> str:
    rng = random.Random(seed)
    rows = [draw_layer(rng).row(f"random_{number}") for number in range(1, count + 1)]
    return "\n".join([COLUMNS.replace(" ", "\t"), *rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--count", type=int, required=True, help="how many layers")
    arguments = parser.parse_args()
    if not 1 <= arguments.count <= MOST_LAYERS:
        parser.error(f"--count must be from 1 to {MOST_LAYERS}")
    print(draw_list(arguments.seed, arguments.count))


if __name__ == "__main__":
    main()
