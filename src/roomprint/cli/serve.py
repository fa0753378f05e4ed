"""`roomprint serve`."""

import socket
import webbrowser

import click

from roomprint.cli import options
from roomprint.errors import RoomprintError


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65_535), default=8765, show_default=True, help="0 takes any free port."
)
@click.option("--open", "opens", is_flag=True, help="Open the page in the default browser.")
@options.model_option
def serve(port: int, opens: bool, models: tuple[str, ...]) -> None:
    """Serve a page on this computer only: drop a file or record, see the report, hear the room."""
    import uvicorn

    from roomprint.web.app import create_app
    from roomprint.web.guard import HOST

    app = create_app(list(options.load_models(models).values()))
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise RoomprintError(f"port {port} cannot be used ({error.strerror}); try --port 0") from error
    with listener:
        address = f"http://{HOST}:{listener.getsockname()[1]}/"
        click.echo(f"The page is at {address} (Ctrl-C stops it).", err=True)
        if opens:
            webbrowser.open(address)
        config = uvicorn.Config(app, log_level="warning", ws="none", lifespan="off", proxy_headers=False)
        uvicorn.Server(config).run([listener])
