"""The parts that operators play when a converter spreads one pool over several."""

from enum import Enum, auto


class Role(Enum):
    POOL = auto()
    STAND_IN = auto()  # It can pool, but mostly does something else.
    RELABEL = auto()  # The same values in another layout or type.
    PAD = auto()
    CUT = auto()  # It selects or joins values.
    SCALE = auto()
    CLAMP = auto()
    ARITHMETIC = auto()
    SHAPE = auto()  # It reads no values.
    OTHER = auto()


# The names of ONNX and TFLite, in lower case and without underscores.
NAMES = {
    Role.POOL: "mean sum reducemean reducemax reducemin reducesum reducel1 reducel2"
    " reducewindow stablehloreducewindow",
    Role.STAND_IN: "depthwiseconv depthwiseconv2d max maximum",
    Role.RELABEL: "cast dequantize dequantizelinear expanddims flatten identity quantize"
    " quantizelinear reshape squeeze transpose unsqueeze",
    Role.PAD: "mirrorpad pad padv2",
    Role.CUT: "batchtospacend concat concatenation gather pack slice spacetobatchnd split splitv"
    " stridedslice unpack",
    Role.SCALE: "div mul",
    Role.CLAMP: "clip min minimum relu relu0to1 relu6 relun1to1",
    Role.ARITHMETIC: "abs add addn neg pow select selectv2 sqrt square sub where",
    Role.SHAPE: "rank shape size zeroslike",
}
ROLES = {name: role for role, names in NAMES.items() for name in names.split()}


def role_of(operator: str) -> Role:
    name = operator.removeprefix("QLinear").replace("_", "").lower()
    return Role.POOL if "pool" in name else ROLES.get(name, Role.OTHER)
