"""The manual's pages, as fenced blocks and the prose around them."""

import re
import textwrap
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FENCE = re.compile(r"^( *)```(\S*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    where: str
    after: str  # The prose from here to the next block.


class Page:
    def __init__(self, path, root=ROOT):
        self.path, self.name = path, str(path.relative_to(root))
        self.text = path.read_text(encoding="utf-8")
        self.prose = FENCE.sub("", self.text)

    @cached_property
    def blocks(self):
        assert not re.search(r"```|~~~", self.prose), f"{self.name} has a fence of another form"
        return [
            Block(
                language=fence[2],
                text=textwrap.dedent(fence[3]),
                where=f"{self.name}:{self.text.count(chr(10), 0, fence.start()) + 1}",
                after=self.text[fence.end() :].split("```")[0],
            )
            for fence in FENCE.finditer(self.text)
        ]

    @cached_property
    def links(self):
        """Each link within the repository, as a path and an anchor."""
        targets = re.findall(r"\]\(([^)\s]+)\)", self.prose)
        local = [target.partition("#") for target in targets if "://" not in target]
        return [((self.path.parent / (to or self.path.name)).resolve(), at) for to, _, at in local]

    @cached_property
    def anchors(self):
        """As GitHub makes them."""
        headings = re.findall(r"^#+ (.*)", self.prose, re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def code_spans(prose):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose)]


PAGES = [
    Page(path)
    for pattern in ("*.md", "docs/**/*.md", "examples/**/*.md", "tests/**/*.md")
    for path in sorted(ROOT.glob(pattern))
]
# Its samples need other libraries, so test_docs_recipes.py runs them.
(RECIPES,) = (page for page in PAGES if page.name == "docs/recipes.md")
