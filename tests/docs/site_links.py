"""A hook for MkDocs. The site holds only `docs/`, so a link to a source file becomes its path."""

import posixpath
import re

LINK = re.compile(r"\[([^\]]+)\]\((\.\./[^)]+)\)")


def on_page_markdown(markdown, page, **_):
    def shown(link):
        path = posixpath.normpath(f"docs/{posixpath.dirname(page.file.src_uri)}/{link[2]}")
        return link[0] if path.startswith("docs/") else f'<abbr title="{path}">{link[1]}</abbr>'

    return LINK.sub(shown, markdown)
