# nnpool.torch against PyTorch itself, and on torchvision's models.

# Older than PYTORCH_VERSION: the newest for which conda-forge has a torchvision.
TORCH_VERSION := 2.13.0
TORCHVISION_VERSION := 0.28.0
TORCH := $(abspath $(PEERS))/torchvision-$(TORCHVISION_VERSION)
run_torch = PYTHONPATH=$(abspath $(BUILD))/python $(TORCH)/bin/python

FULL_CHECKS += check-torch
.PHONY: check-torch bench-torch

check-torch: python $(VENV)/installed $(TORCH)/complete ## Not in CI: test nnpool.torch, and check its types against PyTorch's
	$(run_torch) -m pytest -q tests/python/accelerate
	NNPOOL_CLI=$(abspath $(BUILD))/nnpool $(run_torch) -m pytest -q tests/docs -k test_torch_samples
	$(VENV)/bin/mypy --python-executable $(TORCH)/bin/python --cache-dir $(BUILD)/mypy-torch \
		python/nnpool/torch.py

bench-torch: python $(TORCH)/complete ## Time torchvision's models with and without nnpool; BENCH_FLAGS=--help for more
	$(run_torch) bench/torch_models.py $(BENCH_FLAGS)

$(TORCH)/complete: requirements-dev.txt
	@scripts/need-conda.sh $(TORCH) python=3.11 pip pytorch-cpu=$(TORCH_VERSION) \
		'torchvision=$(TORCHVISION_VERSION)=cpu*'
	$(TORCH)/bin/python -m pip install --quiet --root-user-action=ignore --constraint $< pytest
	@touch $@
