"""`deixis review`: a local web page for checking and labelling a study's interactions."""

from deixis import Component, hookimpl

CONTRACT_VERSION = 1


@hookimpl
def deixis_commands() -> list[Component]:
    summary = "A local web page for checking and labelling interactions."
    return [Component("review", "deixis_review.command:review", summary=summary)]
