"""One self-contained page. Whatever shows or names a participant is marked, so it can be erased."""

import re
from collections.abc import Collection
from functools import partial

from jinja2 import Environment, PackageLoader, StrictUndefined

from deixis.contracts.reporter import Report, Reporter
from deixis.kit import digest
from deixis_report import HtmlOptions, gallery, layout
from deixis_report.curves import plots

PAGE = "report.html"


class Html(Reporter):
    options: HtmlOptions

    def render(self, report: Report) -> dict[str, str]:
        templates = Environment(
            loader=PackageLoader("deixis_report"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        page = templates.get_template(PAGE).render(
            report=report,
            layout=layout,
            plots_of=plots,
            leader_of=gallery.leader,
            examples_of=partial(gallery.examples, options=self.options),
            mark=_mark,
        )
        return {PAGE: page}

    def erase(
        self, name: str, content: bytes, participant: str, interactions: Collection[str] | None
    ) -> bytes:
        owner, tags = f'data-owner="{_mark(participant)}"', "figure|tr"
        if interactions is not None:
            # A figure that doesn't say which interaction it shows may be of any.
            marks = "".join(f'| data-interaction="{_mark(each)}"' for each in interactions)
            owner, tags = f"{owner}(?=>{marks})", "figure"
        return re.sub(rf"<({tags}) {owner}.*?</\1>".encode(), b"", content, flags=re.DOTALL)


def _mark(name: str | None) -> str:
    return digest("report", name)[:16]
