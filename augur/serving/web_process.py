"""A further web process that `augur serve` supervises, given the socket and a number of its own."""

import os
import shutil
import socket
import sys

from augur.serving import cores, logs, server
from augur.serving.supervisor import when_parent_ends
from augur.startup.boot import start_django


def main() -> None:
    when_parent_ends(_end)
    start_django()
    logs.capture_stray_output()
    listener, number = map(int, sys.argv[1:])
    cores.choose(number)
    server.serve(server.web_server(), socket.socket(fileno=listener))


def _end() -> None:
    """At once, since a server that is started again needs the port. What was answered is stored."""
    shutil.rmtree(os.environ["PROMETHEUS_MULTIPROC_DIR"], ignore_errors=True)
    os._exit(1)


if __name__ == "__main__":
    main()
