"""PyTorch's memory formats: how it recognises them, and which it gives a call's output."""

from nnpool._torch_call import Call, Sizes


def _order(rank: int, channels_last: bool) -> Sizes:
    return (0, *range(2, rank), 1) if channels_last else tuple(range(rank))


def dense_strides(shape: Sizes, channels_last: bool) -> Sizes:
    strides, extent = [0] * len(shape), 1
    for axis in reversed(_order(len(shape), channels_last)):
        strides[axis] = extent
        extent *= shape[axis]
    return tuple(strides)


def is_dense(shape: Sizes, strides: Sizes, channels_last: bool) -> bool:
    dense = dense_strides(shape, channels_last)
    return all(n == 1 or a == b for n, a, b in zip(shape, strides, dense, strict=True))


def looks_channels_last(shape: Sizes, strides: Sizes) -> bool:
    """PyTorch's guess at a memory format: the strides grow in channels-last order, gaps or not."""
    extent = 1
    for axis in reversed(_order(len(shape), channels_last=True)):
        if strides[axis] < extent or (axis == 0 and extent == strides[1]):
            return False
        extent = strides[axis] * shape[axis]
    return True


def gives_channels_last(call: Call, whole: bool) -> bool:
    """For a tensor that is not quantised. `whole` says that the pooling is global."""
    operator = call.operator
    windowed_max = operator.op == "max" and not operator.adaptive
    if operator.axes == 1:
        # Plain max has a kernel of its own.
        if windowed_max and not operator.indices:
            return False
        call = call.with_height()
    elif operator.axes == 3 and not (windowed_max or (operator.op == "avg" and whole)):
        return False
    return call.batched and looks_channels_last(call.shape, call.strides)
