"""Running the service under uvicorn."""

import os
import signal
import socket
import sys
import tempfile
from pathlib import Path
from typing import Any

from glassgram.errors import GlassgramError, needs_extra
from glassgram.model.storage import load_model

with needs_extra("FastAPI and uvicorn", "serve"):
    import uvicorn

    from glassgram.service.app import create_app
    from glassgram.service.metrics import SHARED_FOLDER

_MODEL_FILE = "GLASSGRAM_MODEL"
_GRACE_SECONDS = 30


def run(path: Path, host: str, port: int, workers: int) -> None:
    """Until SIGTERM or Ctrl-C, after which the requests in hand are finished."""
    app = create_app(load_model(path))  # With several workers, this checks it and compiles once.
    with _listen(host, port) as listener, tempfile.TemporaryDirectory() as folder:
        # An access log would hold whatever a client puts in a URL.
        options: dict[str, Any] = {"access_log": False, "log_level": "warning", "workers": workers}
        options["timeout_graceful_shutdown"] = _GRACE_SECONDS
        name = f"[{host}]" if ":" in host else host
        print(
            f"Serving {path} at http://{name}:{listener.getsockname()[1]}",
            file=sys.stderr,
            flush=True,
        )
        # uvicorn raises the signal again once it has finished, and that is no failure.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        if workers == 1:
            uvicorn.Server(uvicorn.Config(app, **options)).run([listener])
            return
        os.environ.update({_MODEL_FILE: str(path.resolve()), SHARED_FOLDER: folder})
        uvicorn.run(
            f"{__name__}:{worker_app.__name__}", factory=True, fd=listener.fileno(), **options
        )


def worker_app() -> Any:
    return create_app(load_model(os.environ[_MODEL_FILE]))


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise GlassgramError(
            f"Cannot listen on {host}, port {port} ({error.strerror}). Choose another --host or "
            "--port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
