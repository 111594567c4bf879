"""What one call of the Python package costs on a tiny array, with the output's allocation."""

import timeit

import nnpool
import numpy as np

CALLS, SAMPLES = 200, 1000
STATEMENTS = [
    "max_pool(x, 2)",
    "max_pool(x, 2, out=y)",
    "max_pool(x, 2, return_indices=True)",
    "max_pool(x, (3, 3), stride=(2, 2), pad=((0, 1), (0, 1)), layout='nhwc', threads=1)",
    "avg_pool(q, 3, stride=2, pad='same', input_quant=(0.5, 3), dialect='tflite')",
    "avg_pool(x, global_=True)",
    "max_pool(crop, 2)",
    "max_pool(turned, 2, layout='nchw')",
]


def main() -> None:
    x = np.arange(128, dtype=np.float32).reshape(1, 4, 4, 8)
    names = vars(nnpool) | {
        "x": x,
        "y": nnpool.max_pool(x, 2),
        "q": x.astype(np.int8),
        "crop": x[:, 1:, 1:],
        "turned": x.transpose(0, 3, 1, 2),
    }
    print(f"Microseconds for one call on {x.shape}: the best of {SAMPLES} means of {CALLS} calls")
    for statement in STATEMENTS:
        seconds = min(timeit.repeat(statement, globals=names, number=CALLS, repeat=SAMPLES))
        print(f"{seconds / CALLS * 1e6:6.2f}  {statement}")


if __name__ == "__main__":
    main()
