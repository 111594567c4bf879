"""torchvision's models, with random weights, give the same outputs and the same gradients."""

import pytest

torch = pytest.importorskip("torch", reason="`make check-torch` runs these")

import torchvision  # noqa: E402
from nnpool.torch import accelerate  # noqa: E402

INCEPTION = {"init_weights": False, "aux_logits": False}


@pytest.mark.parametrize("memory_format", [torch.contiguous_format, torch.channels_last], ids=str)
@pytest.mark.parametrize(
    ("name", "options", "size", "poolings"),
    [
        ("squeezenet1_1", {}, 224, 4),
        ("googlenet", INCEPTION, 224, 14),
        ("inception_v3", INCEPTION, 299, 14),
        ("resnet18", {}, 224, 2),
        ("densenet121", {}, 224, 5),
    ],
)
@pytest.mark.usefixtures("whatever_the_speed")
def test_model(name, options, size, poolings, memory_format):
    torch.manual_seed(0)
    model = torchvision.models.get_model(name, **options).eval().to(memory_format=memory_format)
    for module in model.modules():
        if isinstance(module, torch.nn.Conv2d):  # Or the input fades out before the last layer.
            torch.nn.init.kaiming_normal_(module.weight)
    x = torch.randn(1, 3, size, size).to(memory_format=memory_format)
    with torch.no_grad():
        expected, of_another_input = model(x), model(-x)
        with accelerate() as calls:
            got = model(x)
    assert (calls.taken, calls.passed) == (poolings, 0)
    tolerance = 1e-5 * expected.abs().max().item()
    torch.testing.assert_close(got, expected, rtol=0, atol=tolerance)
    assert (of_another_input - expected).abs().max() > 100 * tolerance


@pytest.mark.parametrize(
    ("name", "options", "maxima"), [("squeezenet1_1", {}, 3), ("googlenet", INCEPTION, 13)]
)
def test_a_training_step(name, options, maxima):
    def gradients():
        torch.manual_seed(0)
        model = torchvision.models.get_model(name, **options)
        model(torch.randn(2, 3, 128, 128)).square().sum().backward()
        return [parameter.grad for parameter in model.parameters()]

    expected = gradients()
    with accelerate() as calls:
        got = gradients()
    assert (calls.taken, calls.reasons) == (maxima, {"gradients": 1})
    assert all(gradient.any() for gradient in expected)
    torch.testing.assert_close(got, expected, rtol=0, atol=0)


@pytest.mark.filterwarnings("ignore")
def test_quantised_googlenet():
    torch.manual_seed(0)
    model = torchvision.models.quantization.googlenet(**INCEPTION, quantize=True)
    outputs = []
    for module in model.modules():
        if isinstance(module, torch.nn.MaxPool2d | torch.nn.AdaptiveAvgPool2d):
            module.register_forward_hook(lambda module, x, y: outputs.append(y))
    x = torch.randn(1, 3, 224, 224)
    expected = model(x)
    with accelerate() as calls:
        got = model(x)
    # The last call is an average, which is PyTorch's where it rounds as no dialect does.
    assert (calls.taken, calls.reasons) in [(14, {}), (13, {"quantised": 1})]
    assert torch.equal(got, expected)
    assert all(map(torch.equal, outputs[:14], outputs[14:]))
    assert len(outputs[0].int_repr().unique()) > 1
