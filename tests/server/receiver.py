"""A webhook's receiver, on loopback."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.messages.append((self.rfile.read(int(self.headers["Content-Length"])), dict(self.headers)))
        if self.server.status:
            self.send_response(self.server.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def webhook_receiver():
    """It keeps the `messages`, and answers with its `status`, or hangs up if that is None."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.messages, server.status, server.url = [], 204, f"http://127.0.0.1:{server.server_port}/hook"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
