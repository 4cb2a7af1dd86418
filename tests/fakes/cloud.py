"""Pupil Cloud on 127.0.0.1. A second instance can play the storage server that it redirects to."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

WORKSPACE = "0b7c5d1e-0000-4000-8000-000000000002"


@dataclass
class FakeCloud:
    token: str | None = None
    """None lets anyone in."""
    exports: dict = field(default_factory=dict)
    """The bytes of each recording's ZIP, by id."""
    listed: list = field(default_factory=list)
    redirect_to: str | None = None
    """Where downloads are sent on to."""
    status: int | None = None
    breaks_off: bool = False
    requests: list = field(default_factory=list)
    """(path, headers)"""

    def __enter__(self):
        cloud = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                cloud.requests.append((self.path, str(self.headers)))
                status, body, headers = cloud._answer(self.path, self.headers["api-key"])
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body[: len(body) // 2] if cloud.breaks_off else body)

            def log_message(self, *_):
                pass

        self._server = HTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v2"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, path, key):
        url, root = urlsplit(path), f"/v2/workspaces/{WORKSPACE}"
        if self.status or (self.token and key != self.token):
            return self.status or 401, f"refused {key}".encode(), {}
        if url.path == f"{root}/recordings/":
            return 200, json.dumps({"status": "success", "result": self.listed}).encode(), {}
        if url.path == f"{root}/recordings:raw-data-export" and self.redirect_to:
            return 302, b"", {"Location": f"{self.redirect_to}/stored?{url.query}"}
        (wanted,) = parse_qs(url.query).get("ids", [None])
        known = url.path in ("/v2/stored", f"{root}/recordings:raw-data-export")
        return (
            (200, self.exports[wanted], {}) if known and wanted in self.exports else (404, b"", {})
        )
