"""Brings the manual's generated parts up to date: `python -m tests.docs.generate`.

Those are four whole pages, and each block that follows a line `<!-- file: PATH -->`.
"""

import re

from deixis.plugins import Registry
from tests.docs.api_page import first_page, second_page
from tests.docs.commands_page import commands_page
from tests.docs.options_page import options_page
from tests.docs.pages import PAGES, ROOT

NOTICE = "<!-- Written by `python -m tests.docs.generate`. Edit the code, not this page. -->\n\n"
EMBEDDED = re.compile(r"(?ms)^(<!-- file: (\S+) -->\n```\w*\n).*?^```$")


def current_pages():
    """What each page should hold, by its path."""

    def with_file(match):
        return f"{match[1]}{(ROOT / match[2]).read_text(encoding='utf-8')}```"

    written = {page.path: page.path.read_text(encoding="utf-8") for page in PAGES}
    return {path: EMBEDDED.sub(with_file, text) for path, text in written.items()} | {
        ROOT / "docs/reference/options.md": NOTICE + options_page(Registry()),
        ROOT / "docs/reference/commands.md": NOTICE + commands_page(),
        ROOT / "docs/reference/api.md": NOTICE + first_page(),
        ROOT / "docs/reference/more-api.md": NOTICE + second_page(),
    }


if __name__ == "__main__":
    for path, text in current_pages().items():
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            path.write_text(text, encoding="utf-8")
            print(path.relative_to(ROOT))
