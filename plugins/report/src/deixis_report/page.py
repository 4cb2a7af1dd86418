"""One self-contained page. Whatever shows or names a participant is marked, so it can be erased."""

import re
from collections.abc import Collection
from functools import partial

from jinja2 import Environment, PackageLoader, StrictUndefined

from deixis.contracts.reporter import Report, Reporter, kind_of_note
from deixis.kit import digest
from deixis_report import HtmlOptions, gallery, layout
from deixis_report.curves import plots

PAGE = "report.html"
OUTDATED = (
    b'<p class="remark">Some samples were taken out after this report was written. Its counts and '
    b"scores still include them, until <code>deixis run</code> is run again.</p>"
)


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
            hidden_of=partial(gallery.hidden, options=self.options),
            kind_of_note=kind_of_note,
            review_link=gallery.review_link,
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
        rest = re.sub(rf"<({tags}) {owner}.*?</\1>".encode(), b"", content, flags=re.DOTALL)
        if rest == content or OUTDATED in rest:
            return rest
        return rest.replace(b"</h1>", b"</h1>\n" + OUTDATED, 1)


def _mark(name: str | None) -> str:
    return digest("report", name)[:16]
