"""Answers nnpool_bench on a socket: first with a line for its heading, then request by request.

input PROBLEM                     JSON, then the input's bytes. No answer.
prepare RUNTIME VARIANT LAYOUT    "NUMBER METHOD", "-1", or "-1 METHOD: why it failed".
output NUMBER                     The output's bytes.
time NUMBER first|warm|cold       Takes a turn. The least seconds so far.
forget                            Ends the case. No answer.
"""

import json
import socket
from io import BufferedRWPair

import ml_dtypes
import numpy as np

from runtimes.call import Problem, Way, placed
from runtimes.timing import Timed, smallest_like

SOCKET = 9
DECLINED = -1
DTYPES = {
    "f32": np.float32,
    "s8": np.int8,
    "u8": np.uint8,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f64": np.float64,
    "s16": np.int16,
    "u16": np.uint16,
}
Runtimes = dict[str, dict[str, Way]]


def input_for(problem: Problem) -> np.ndarray:
    return placed(problem["shape"], DTYPES[problem["dtype"]], problem["offset"])


def set_up(way: Way, problem: Problem, x: np.ndarray) -> Timed | None:
    call = way(problem, x) if problem["op"] in ("max", "avg") else None
    smallest = smallest_like(problem)
    return call and Timed(call, way(smallest, input_for(smallest)))


class Worker:
    def __init__(self, channel: BufferedRWPair, runtimes: Runtimes) -> None:
        self.channel, self.runtimes = channel, runtimes
        self.forget()

    def forget(self) -> None:
        self.inputs: dict[int, tuple[Problem, np.ndarray]] = {}
        self.calls: list[Timed] = []

    def say(self, line: object) -> None:
        self.channel.write(f"{line}\n".encode())

    def input(self, text: str) -> None:
        problem = json.loads(text)
        x = input_for(problem)
        self.channel.readinto(x.reshape(-1).view(np.uint8))
        self.inputs[0 if problem["channels_last"] else 1] = problem, x

    def prepare(self, runtime: str, variant: str, layout: str) -> None:
        ways = [*self.runtimes.get(runtime, {}).items()]
        if int(variant) >= len(ways):
            return self.say(DECLINED)
        method, way = ways[int(variant)]
        try:
            timed = set_up(way, *self.inputs[int(layout)])
        except Exception as refusal:  # The runtimes' errors have no narrower base.
            return self.say(f"{DECLINED} {method}: {ascii(str(refusal))[:160]}")
        if not timed:
            return self.say(DECLINED)
        self.calls.append(timed)
        return self.say(f"{len(self.calls) - 1} {method}")

    def output(self, number: str) -> None:
        problem, x = next(iter(self.inputs.values()))
        y = np.ascontiguousarray(self.calls[int(number)].output())
        if (y.size, y.dtype) != (np.prod(problem["output_shape"]), x.dtype):
            raise ValueError(f"an output of {y.dtype} {y.shape} for {problem}")
        self.channel.write(y.reshape(-1).view(np.uint8))

    def time(self, number: str, kind: str) -> None:
        self.say(self.calls[int(number)].seconds(kind))


def serve(heading: str, runtimes: Runtimes) -> None:
    with socket.socket(fileno=SOCKET) as link, link.makefile("rwb") as channel:
        worker = Worker(channel, runtimes)
        worker.say(heading)
        channel.flush()
        for line in channel:
            request, *arguments = line.decode().split()
            getattr(worker, request)(*arguments)
            channel.flush()
