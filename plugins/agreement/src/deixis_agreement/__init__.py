"""`deixis agreement`: how well annotators agree, in the terminal and in an export's datasheet."""

from deixis import Component, Kind, hookimpl

CONTRACT_VERSION = 1


@hookimpl
def deixis_commands() -> list[Component]:
    summary = "Measures how well each pair of annotators agrees."
    return [Component("agreement", "deixis_agreement.command:agreement", summary=summary)]


@hookimpl
def deixis_kinds() -> list[Kind]:
    return [Kind("datasheet_section")]


@hookimpl
def deixis_datasheet_sections() -> list[Component]:
    summary = "How well the annotators agree, without their names."
    return [Component("agreement", "deixis_agreement.tables:datasheet_section", summary=summary)]
