"""`deixis stats`: how much a study holds, its gestures' timing, and its surveys."""

from deixis import Component, hookimpl

CONTRACT_VERSION = 1


@hookimpl
def deixis_commands() -> list[Component]:
    summary = (
        "Counts a study's interactions and frames, times its gestures and tallies its surveys."
    )
    return [Component("stats", "deixis_stats.command:stats", summary=summary)]
