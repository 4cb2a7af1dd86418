"""Imports Lab Streaming Layer recordings into Deixis."""

from deixis import Component, Options, hookimpl

CONTRACT_VERSION = 1


class XdfOptions(Options):
    same_computer: bool = False
    """Whether LabRecorder ran on the computer that recorded the session, and shares its clock."""


@hookimpl
def deixis_importers() -> list[Component]:
    summary = "Any Lab Streaming Layer device, from LabRecorder's XDF files."
    return [Component("xdf", "deixis_xdf.importer:XdfImporter", XdfOptions, summary=summary)]
