from dataclasses import replace
from itertools import count

import pytest

from deixis.contracts.segmenter import Segmenter, Span
from deixis.testing.segmenter import check_segmenter

SECOND_NS = 10**9
CALLS = count()


def loud_seconds(timeline):
    for track in timeline.of_kind("audio"):
        for item, start_ns in zip(track.stream, track.times_ns.tolist(), strict=True):
            if item.data.any():
                yield Span(start_ns, start_ns + SECOND_NS, (start_ns,), anchor_ns=item.time_ns)


class Made(Segmenter):
    def __init__(self, each=lambda span: span, whole=list):
        self.each, self.whole = each, whole

    def segment(self, timeline):
        return self.whole([self.each(span) for span in loud_seconds(timeline)])


def test_a_plain_segmenter_passes():
    assert len(check_segmenter(Made())) == 4


MISTAKES = {
    "must be integers": Made(lambda span: replace(span, end_ns=float(span.end_ns))),
    "end after it starts": Made(lambda span: replace(span, end_ns=span.start_ns - 1)),
    "within their span": Made(lambda span: replace(span, canonical_ns=(SECOND_NS // 2,))),
    "not raw time": Made(lambda span: Span(span.anchor_ns, span.anchor_ns + SECOND_NS)),
    "tuple of names": Made(lambda span: replace(span, flags="no_end")),
    "must not overlap": Made(lambda span: replace(span, end_ns=span.end_ns + 1)),
    "same spans twice": Made(lambda span: replace(span, flags=(str(next(CALLS)),))),
    "anchor_ns in raw time": Made(lambda span: replace(span, anchor_ns=None)),
    "must be in order": Made(whole=reversed),
    "no interaction was found": Made(whole=lambda spans: []),
    "no items has no interactions": Made(whole=lambda spans: spans or [Span(0, 1)]),
}


@pytest.mark.parametrize("rule", MISTAKES)
def test_mistakes_are_caught(rule):
    with pytest.raises(AssertionError, match=rule):
        check_segmenter(MISTAKES[rule])
