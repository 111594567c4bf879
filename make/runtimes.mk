# The dialects, nnpool.torch and converted models against the live runtimes. Not in CI.

FULL_CHECKS += check-peers check-torch check-oldest-torch check-conversions
.PHONY: check-peers record-peers check-torch check-oldest-torch check-conversions

run_peers = ONEDNN_LIBRARY=$(ONEDNN)/lib/libdnnl.so PYTHONPATH=tests:$(BUILD)/python \
	OMP_NUM_THREADS=1 $(RUNTIMES)/bin/python -m peers

check-peers: python peers $(RUNTIMES)/complete ## Not in CI: compare with the live runtimes; PEER_FLAGS=--help for more
	$(run_peers) $(PEER_FLAGS)

record-peers: python peers $(RUNTIMES)/complete ## The same, and renew the samples that `make test` replays
	$(run_peers) --record $(PEER_FLAGS)

# Older than PYTORCH_VERSION: the newest for which conda-forge has a torchvision.
TORCH_VERSION := 2.13.0
TORCHVISION_VERSION := 0.28.0
TORCH := $(abspath $(PEERS))/torchvision-$(TORCHVISION_VERSION)
run_torch = PYTHONPATH=$(abspath $(BUILD))/python $(TORCH)/bin/python

check-torch: python $(VENV)/installed $(TORCH)/complete ## Not in CI: test nnpool.torch, and check its types against PyTorch's
	$(run_torch) -m pytest -q tests/python/accelerate
	NNPOOL_CLI=$(abspath $(BUILD))/nnpool $(run_torch) -m pytest -q tests/docs -k test_torch_samples
	$(VENV)/bin/mypy --python-executable $(TORCH)/bin/python --cache-dir $(BUILD)/mypy-torch \
		python/nnpool/torch.py

$(TORCH)/complete: requirements-dev.txt
	@scripts/need-conda.sh $(TORCH) python=3.11 pip pytorch-cpu=$(TORCH_VERSION) \
		'torchvision=$(TORCHVISION_VERSION)=cpu*'
	$(TORCH)/bin/python -m pip install --quiet --root-user-action=ignore --constraint $< pytest
	@touch $@

# The bound in pyproject.toml.
OLDEST_TORCH_VERSION := 2.7
OLDEST_TORCH := $(abspath $(PEERS))/oldest-torch-$(OLDEST_TORCH_VERSION)

check-oldest-torch: python ## Not in CI: test nnpool.torch on the oldest PyTorch that it supports
	@scripts/need-conda.sh $(OLDEST_TORCH) python=3.11 pytest numpy pytorch-cpu=$(OLDEST_TORCH_VERSION) \
		'torchvision=*=cpu*'
	PYTHONPATH=$(abspath $(BUILD))/python $(OLDEST_TORCH)/bin/python -m pytest -q tests/python/accelerate

CONVERTERS := $(abspath $(PEERS))/converters-$(TORCHVISION_VERSION)

check-conversions: python $(CONVERTERS)/complete ## Not in CI: --against on the models that onnx2tf and ONNX Runtime's quantiser make
	PYTHONPATH=$(abspath $(BUILD))/python $(CONVERTERS)/bin/python -m pytest -q tests/conversions

# onnx2tf needs Python 3.12.
$(CONVERTERS)/complete: tests/conversions/requirements.txt
	@scripts/need-conda.sh $(CONVERTERS) python=3.12 pip pytorch-cpu=$(TORCH_VERSION) \
		'torchvision=$(TORCHVISION_VERSION)=cpu*'
	$(CONVERTERS)/bin/python -m pip install --quiet --root-user-action=ignore --requirement $<
	@touch $@
