"""Every fenced block of the manual is checked, as reader.py describes."""

import pytest
from manual import PAGES, RECIPES, Page
from reader import Reader


def needs_torch(block):
    return block.language == "python" and "import torch" in block.text


def pages_with(wanted):
    pages = [page for page in PAGES if page is not RECIPES and any(map(wanted, page.blocks))]
    assert pages
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pages_with(lambda block: not needs_torch(block))
def test_samples(page, tmp_path):
    reader = Reader(page, tmp_path)
    for block in page.blocks:
        if not needs_torch(block):
            reader.follow(block)


@pages_with(needs_torch)
def test_torch_samples(page, tmp_path):
    pytest.importorskip("torchvision", reason="`make check-torch` runs these")
    reader = Reader(page, tmp_path)
    for block in filter(needs_torch, page.blocks):
        reader.follow(block)


@pytest.mark.parametrize(
    ("language", "text", "complaint"),
    [
        ("rust", "fn main() {}", "no check is known"),
        ("", "nnpool info", "no check is known"),
        ("text", "$ nnpool info", "needs its language"),
        ("sh", "frobnicate", "no check is known"),
        ("sh", "nnpool info --no-such-flag", "no-such-flag"),
        ("sh", "make && make tset", "no target tset"),
        ("sh", "make bench LAYER_FILE=x", "no variable"),
        ("sh", "cmake -S . -DNNPOOL_NOTHING=ON", "reads no"),
        ("sh", "cmake --toolchain cmake/toolchains/z80.cmake", "there is no"),
        ("console", "$ nnpool info\n...\nnever printed\n...", "but it prints"),
        ("pycon", ">>> 1 + 1\n3", "Expected"),
        ("python", "print(2)  # prints: 3", "but it prints"),
        ("c", "int main(void) { return 0; } /* prints: 3 */", "but it prints"),
        ("c", "nnpool_pool();", "no linked file"),
    ],
)
def test_a_wrong_sample_fails(language, text, complaint, tmp_path):
    (tmp_path / "page.md").write_text(f"```{language}\n{text}\n```\n`cc example.c`\n")
    page = Page(tmp_path / "page.md", tmp_path)
    with pytest.raises(AssertionError, match=complaint):
        Reader(page, tmp_path).follow(*page.blocks)
