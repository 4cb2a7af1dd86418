"""A stand-in for an OpenAI-compatible server, on 127.0.0.1. It finds squares by their colour."""

import json
import re
from base64 import b64decode
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from threading import Event, Thread

import numpy as np
from PIL import Image, ImageColor

SILENCE = object()
"""As a reply: say nothing until the server closes."""


class CutOff(str):
    """As a reply: the text that the model had written when it reached `max_tokens`."""


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def texts(self):
        return [message["content"][-1]["text"] for message in self.body["messages"]]

    @property
    def image(self):
        address = self.body["messages"][0]["content"][0]["image_url"]["url"]
        return Image.open(BytesIO(b64decode(address.removeprefix("data:image/jpeg;base64,"))))

    def where(self, colour):
        """The corners of all that has this colour, in pixels of the image as it arrived."""
        distance = np.abs(np.asarray(self.image, int) - ImageColor.getrgb(colour)).sum(axis=-1)
        ys, xs = np.nonzero(distance < 120)
        return [int(xs.min()), int(ys.min()), int(xs.max()) + 1, int(ys.max()) + 1]


def as_qwen3(request):
    box = request.where(re.search("red|blue", request.texts[0])[0])
    scaled = [round(1000 * n / side) for n, side in zip(box, request.image.size * 2, strict=True)]
    return f"```json\n[{json.dumps({'bbox_2d': scaled, 'label': 'square 1'})}]\n```"


class VlmServer(ThreadingHTTPServer):
    """`reply(request)` gives a text, an error, or a status and headers. `script` comes first."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.script, self.reply, self.closing = [], [], as_qwen3, Event()
        self.models = None
        """As Ollama lists them. Other servers have no such list."""

    def __enter__(self):
        Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        is_ollama = self.path == "/api/tags" and self.server.models is not None
        self._answer(200 if is_ollama else 404, {}, {"models": self.server.models or []})

    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        server.requests.append(request := Request(self.path, dict(self.headers), json.loads(body)))
        reply = server.script.pop(0) if server.script else server.reply(request)
        if reply is SILENCE:
            server.closing.wait(30)
            return
        if isinstance(reply, str):
            why = "length" if isinstance(reply, CutOff) else "stop"
            choice = {"message": {"content": reply}, "finish_reason": why}
            status, headers, answer = 200, {}, {"choices": [choice]}
        elif isinstance(reply, dict):
            status, headers, answer = 400, {}, {"error": reply}
        else:
            (status, headers), answer = reply, {"error": request.headers.get("Authorization")}
        self._answer(status, headers, answer)

    def _answer(self, status, headers, answer):
        content = json.dumps(answer).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
