"""`--ray`, and what a command must know of `torchrun`."""

import os
from typing import TYPE_CHECKING, Annotated

import typer

from greylight.cli.report import warn

if TYPE_CHECKING:
    from greylight.cluster.pool import Pool

Ray = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Share the work out on this Ray cluster, or on `auto`."),
]


def pool_at(address: str | None, use_gpus: bool = False) -> "Pool | None":
    """An address where nobody answers is refused now."""
    if address is None:
        return None
    from greylight.cluster.ray_pool import RayPool

    return RayPool(address, warn, use_gpus)


def is_one_of_many() -> bool:
    """Whether `torchrun` started this process beside others."""
    is_told = all(map(os.environ.get, ("MASTER_ADDR", "MASTER_PORT", "RANK", "WORLD_SIZE")))
    return is_told and os.environ["WORLD_SIZE"] != "1"
