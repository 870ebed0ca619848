"""A loopback web server that misbehaves to order."""

import hashlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class FlakyServer(ThreadingHTTPServer):
    """Each request takes one fault from `script`: a status, "dropped", "cut" or "altered"."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.script, self.requests = {}, [], 0
        self.retry_after, self.commit = None, "0" * 40


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests += 1
        fault = server.script.pop(0) if server.script else None
        if fault == "dropped":
            return
        path = urlsplit(self.path).path
        body = server.files.get(path, b"")
        status = fault if isinstance(fault, int) else 200 if path in server.files else 404
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.send_header("X-Repo-Commit", server.commit)
        if status == 404:
            self.send_header("X-Error-Code", "EntryNotFound")
        if fault and server.retry_after:
            self.send_header("Retry-After", server.retry_after)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(
                {"cut": body[: len(body) // 2], "altered": body[::-1]}.get(fault, body)
            )

    do_HEAD = do_GET

    def log_message(self, *_):
        pass
