"""A further web process that `augur serve` supervises: `python -m augur.web LISTENER`."""

import os
import socket
import sys

from augur import logs, server
from augur.boot import start_django
from augur.supervisor import when_parent_ends


def main() -> None:
    # At once, since a server that is started again needs the port. No reply precedes its commit.
    when_parent_ends(lambda: os._exit(1))
    start_django()
    logs.capture_stray_output()
    server.serve(server.web_server(), socket.socket(fileno=int(sys.argv[1])))


if __name__ == "__main__":
    main()
