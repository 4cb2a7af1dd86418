"""A stand-in for the Hugging Face Hub on 127.0.0.1, which serves folders as repositories."""

import hashlib
import json
import re
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import unquote, urlsplit

COMMIT = "c0ffee" + "0" * 34
FILE = re.compile(r"/([^/]+/[^/]+)/resolve/[^/]+/(.+)")
LISTING = re.compile(r"/api/models/([^/]+/[^/]+)(/revision|/tree)?.*")


@contextmanager
def serving(repositories):
    """Yields the hub's address, and a list of the requests that it gets."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(f"{self.command} {self.path}")
            content = _content(repositories, unquote(urlsplit(self.path).path))
            self.send_response(404 if content is None else 200)
            if content is None:
                self.send_header("X-Error-Code", "RepoNotFound")
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", f'"{_blob_id(content or b"")}"')
            self.send_header("Content-Length", str(len(content or b"")))
            self.end_headers()
            if content and self.command == "GET":
                self.wfile.write(content)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()


def _content(repositories, path):
    asked = LISTING.fullmatch(path) or FILE.fullmatch(path)
    if not asked or asked[1] not in repositories:
        return None
    folder = repositories[asked[1]]
    files = {
        file.relative_to(folder).as_posix(): file.read_bytes()
        for file in folder.rglob("*")
        if file.is_file()
    }
    if asked.re is FILE:
        return files.get(asked[2])
    if asked[2] == "/tree":
        listing = [
            {"type": "file", "path": name, "size": len(content), "oid": _blob_id(content)}
            for name, content in files.items()
        ]
    else:
        listing = {"id": asked[1], "sha": COMMIT, "siblings": [{"rfilename": n} for n in files]}
    return json.dumps(listing).encode()


def _blob_id(content):
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
