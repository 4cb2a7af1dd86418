"""The `dask` executor: tasks go to the workers of a running Dask scheduler."""

from pydantic import Field, NonNegativeFloat, PositiveFloat

from deixis import Component, Options, hookimpl

CONTRACT_VERSION = 1


class DaskOptions(Options):
    address: str = Field(min_length=1)
    """The scheduler's address, as it prints it: `tcp://HOST:8786`."""
    timeout_s: PositiveFloat = 10
    """How long the scheduler may take to answer."""
    wait_s: NonNegativeFloat = 60
    """How long to wait while there is no worker. Allow for the queue on a batch system."""


@hookimpl
def deixis_executors() -> list[Component]:
    return [
        Component(
            "dask",
            "deixis_dask.executor:Dask",
            DaskOptions,
            summary="Runs tasks on a Dask cluster, one at a time on each worker.",
        )
    ]
