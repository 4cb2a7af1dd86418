"""The manual's pages, as their code, links and headings."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Page:
    path: Path

    def __str__(self):
        return self.path.relative_to(ROOT).as_posix()

    @cached_property
    def tokens(self):
        markdown = MarkdownIt("commonmark").enable("table")
        return markdown.parse(self.path.read_text(encoding="utf-8"))

    def blocks(self, *languages):
        """The line and the text of each fenced block in one of these languages."""
        fences = (token for token in self.tokens if token.type == "fence")
        return [(f.map[0] + 1, f.content) for f in fences if f.info.partition(" ")[0] in languages]

    def inline(self, *types):
        return [
            each for token in self.tokens for each in token.children or () if each.type in types
        ]

    @property
    def links(self):
        return [
            each.attrGet("href") or each.attrGet("src")
            for each in self.inline("link_open", "image")
        ]

    @property
    def anchors(self):
        """As GitHub makes them of the headings."""
        found = []
        for opening, heading in zip(self.tokens, self.tokens[1:], strict=False):
            if opening.type == "heading_open":
                title = "".join(each.content for each in heading.children)
                found.append(re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-"))
        return {
            f"{name}-{n}" if (n := found[:at].count(name)) else name
            for at, name in enumerate(found)
        }


MANUAL = [Page(path) for path in sorted(ROOT.glob("docs/**/*.md"))]
OTHERS = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("examples/**/README.md"))]
PAGES = [*MANUAL, *map(Page, OTHERS)]
