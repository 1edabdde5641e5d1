from hotfire.cli import serve
from hotfire.cli.common import DEFAULT_DATA, DataOption
from hotfire.services.board_link import LOOPBACK
from hotfire.sim.example import EXAMPLE


def command(
    data: DataOption = DEFAULT_DATA,
    host: serve.HostOption = LOOPBACK,
    port: serve.PortOption = serve.CONSOLE_PORT,
) -> None:
    """Run the example stand, simulated, with its console."""
    serve.command(EXAMPLE, sim=True, data=data, host=host, port=port)
