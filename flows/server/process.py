"""The server's own process. It prints the port that it listens on, and stops when its standard input closes."""

import os
import socket
import sys
import threading
import time

from flows.server.loading import loading_for_good

LOOPBACK = "127.0.0.1"
GRACE_SECONDS = 10


def _listen(port: int) -> socket.socket:
    """Its one line of output is the port, or why it cannot be had. All later output goes to the log."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        print(os.strerror(error.errno or 0))
        sys.exit(1)
    print(listener.getsockname()[1], flush=True)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return listener


def _taken_from_standard_input() -> int:
    """On Windows, a library that looks at standard input as it loads hangs while another thread reads from it."""
    pipe = os.dup(sys.stdin.fileno())
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    return pipe


def main() -> None:
    listener, from_the_parent = _listen(int(sys.argv[1])), _taken_from_standard_input()
    origin = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
    os.environ.update(PREFECT_SERVER_CORS_ALLOWED_ORIGINS=origin, PREFECT_UI_URL=origin)

    with loading_for_good():
        import uvicorn

        from flows.server.application import application

        app = application()
    server = uvicorn.Server(uvicorn.Config(app, lifespan="on", log_level="warning", timeout_graceful_shutdown=1))

    def stop_with_the_parent() -> None:
        os.read(from_the_parent, 1)
        server.should_exit = True
        time.sleep(GRACE_SECONDS)
        os._exit(1)

    threading.Thread(target=stop_with_the_parent, daemon=True).start()
    server.run([listener])
    os._exit(0)  # the database is closed; tearing down the interpreter would keep the user waiting for a second


if __name__ == "__main__":
    main()
