"""What the manual's prose points to exists: pages, headings, files, targets and C names."""

import re
import shlex

import names
import pytest
from manual import PAGES, ROOT, Page, code_spans

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_links(page):
    for path, anchor in page.links:
        assert path.exists()
        assert not anchor or anchor in Page(path).anchors, f"{path.name} has no #{anchor}"


@each_page
def test_targets_and_paths(page):
    for span in code_spans(page.prose):
        if span.startswith("make "):
            names.check_make(shlex.split(span))
        elif span.startswith("check-"):
            names.check_make(["make", span])
        elif not re.search(r"[ <{]|NAME", span):
            names.check_path(span)


@each_page
def test_names_with_the_prefix(page):
    sources = names.text_of(*names.in_any_folder("*.[ch]", "*.py"))
    known = set(re.findall(r"\w+", sources + names.cmake_text() + names.make_text()))
    named = set(re.findall(r"\b(?:nnpool|NNPOOL)_\w*[^\W_]\b", page.prose))
    assert not named - known


def test_the_readme_links_to_every_page():
    linked = {path for path, _ in Page(ROOT / "README.md").links}
    assert set(ROOT.glob("docs/**/*.md")) <= linked
