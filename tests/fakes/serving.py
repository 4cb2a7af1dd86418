"""`deixis serve` in a process of its own, on 127.0.0.1."""

import io
import os
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass

import httpx
from PIL import Image


def png(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@dataclass
class Server:
    page: str
    """The address that it printed."""
    token: str
    pid: int

    @property
    def origin(self):
        return self.page.split("/#")[0].rstrip("/")

    def client(self, **options):
        headers = {"Authorization": f"Bearer {self.token}"}
        return httpx.Client(
            base_url=self.origin, headers=headers, timeout=120, trust_env=False, **options
        )


def post(client, **fields):
    """Bytes go as files, and anything else as text."""
    parts = {k: ("file", v) if isinstance(v, bytes) else (None, str(v)) for k, v in fields.items()}
    return client.post("/v1/predict", files=parts)


@contextmanager
def serving(*options, token="", **variables):
    command = [sys.executable, "-m", "deixis", "serve", "--port", "0", *map(str, options)]
    variables = os.environ | {"DEIXIS_TOKEN": token, **variables}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=variables) as process:
        try:
            page = process.stdout.readline().strip()
            assert "://127.0.0.1:" in page, "deixis serve didn't start"
            yield Server(page, token or page.partition("#token=")[2], process.pid)
        finally:
            process.kill()
