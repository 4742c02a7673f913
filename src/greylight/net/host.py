"""Serves one state-only client over a WebSocket."""

from greylight.net.session import Wire
from greylight.net.table import Table


async def serve_state(table: Table, wire: Wire) -> None:
    await wire.close(1013, "State-only clients are not served yet.")
