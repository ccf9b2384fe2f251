"""`tamperlens serve` in a process of its own."""

import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx

from harness.pictures import running
from harness.servers import until


@contextmanager
def serving(*arguments):
    """Gives the server's address once it answers, and its process."""
    with (
        tempfile.NamedTemporaryFile() as log,
        running("serve", "--port", 0, *arguments, stderr=log, stdin=subprocess.DEVNULL) as server,
    ):

        def address():
            said = Path(log.name).read_text()
            assert server.poll() is None, said
            return said.partition("Serving on ")[2].partition("\n")[0]

        url = until(address)
        httpx.get(f"{url}/healthz", timeout=120).raise_for_status()
        yield url, server
