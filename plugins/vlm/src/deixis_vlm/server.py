"""Asks an OpenAI-compatible server, at the spec's address and no other."""

import json
import os
import random
import re
import time
from base64 import b64encode
from io import BytesIO
from weakref import finalize

import httpx

from deixis import InputError
from deixis.kit import warn
from deixis_vlm.options import KEY_VARIABLE, OWN_NAMES, VlmOptions
from deixis_vlm.questions import Prompt
from deixis_vlm.replies import Reply

FIRST_WAIT_S, LONGEST_WAIT_S = 0.5, 60
MAX_REPLY_BYTES = 1 << 22
ADVICE = {
    401: f"Put its key in {KEY_VARIABLE}.",
    403: f"Check the key in {KEY_VARIABLE}.",
    404: "Check `model`, and that `url` is the server's API, which usually ends in /v1.",
    405: "Check that `url` is the server's API, which usually ends in /v1.",
}
"""For the statuses that every other request would get too."""
FAULTS = (500, 502, 503, 504)
"""With one of these, a server hasn't said whether it is Ollama."""
UNSUPPORTED = re.compile(rb"Unsupported \w+: '(max_tokens|temperature)'")


class NoReply(Exception):
    """A request failed, in a way that may pass."""

    def __init__(self, reason: str, *, repeat: bool = True, wait_s: float = 0) -> None:
        super().__init__(reason)
        self.repeat, self.wait_s = repeat, wait_s


class Server:
    def __init__(self, options: VlmOptions) -> None:
        self._options, url = options, httpx.URL(str(options.url))
        base = url.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        host = "127.0.0.1" if url.host in OWN_NAMES else url.host
        self._url = url.copy_with(host=host, path=f"{base}/chat/completions")
        self._models_url = self._url.copy_with(path=f"{base.removesuffix('/v1')}/api/tags")
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{KEY_VARIABLE} holds a line break or a non-ASCII character.")
        # A proxy from the environment, or a redirect, would take the images somewhere else.
        self._client = httpx.Client(
            trust_env=False,
            follow_redirects=False,
            verify=httpx.create_ssl_context(),  # which does trust SSL_CERT_FILE
            timeout=options.timeout_s,
            limits=httpx.Limits(max_connections=options.parallel),
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
        )
        finalize(self, self._client.close)
        self._was_reached = False
        self._refusals: set[int] = set()
        self._unsupported: set[str] = set()

    def passes_on(self) -> bool:
        """Whether it is Ollama, and says that it sends this model's requests to another host."""
        try:
            response = self._client.get(self._models_url)
        except httpx.RequestError as error:
            raise self._unreachable(error) from None
        if response.status_code in FAULTS:
            raise self._unreachable(f"it answered {response.status_code}")
        try:
            models = response.json()["models"]
            remote = {_in_full(each["name"]) for each in models if each.get("remote_host")}
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return False
        return _in_full(str(self._options.model)) in remote

    def ask(self, question: Prompt) -> Reply:
        question.image.save(file := BytesIO(), "JPEG", quality=95, subsampling=0)
        address = f"data:image/jpeg;base64,{b64encode(file.getvalue()).decode()}"
        messages = question.messages({"type": "image_url", "image_url": {"url": address}})
        for attempt in range(self._options.retries):
            try:
                return self._post(messages)
            except NoReply as failure:
                if not failure.repeat:
                    raise
                wait_s = FIRST_WAIT_S * 2**attempt * random.uniform(1, 1.5)
                time.sleep(min(max(wait_s, failure.wait_s), LONGEST_WAIT_S))
        return self._post(messages)

    def _body(self, messages: object) -> dict[str, object]:
        """OpenAI's reasoning models take no temperature, and another name for `max_tokens`."""
        limit = "max_completion_tokens" if "max_tokens" in self._unsupported else "max_tokens"
        body = {"model": self._options.model, "messages": messages, limit: self._options.max_tokens}
        return body if "temperature" in self._unsupported else body | {"temperature": 0}

    def _post(self, messages: object) -> Reply:
        body = self._body(messages)
        deadline_s, content = time.monotonic() + self._options.timeout_s, bytearray()
        try:
            with self._client.stream("POST", self._url, json=body) as response:
                self._was_reached = True
                for chunk in response.iter_bytes():
                    content += chunk
                    if time.monotonic() > deadline_s:
                        raise NoReply("the server timed out")
                    if len(content) > MAX_REPLY_BYTES:
                        raise NoReply("the server's reply is over 4 MiB", repeat=False)
        except httpx.TimeoutException:
            raise NoReply("the server timed out") from None
        except httpx.RequestError as error:
            if isinstance(error, httpx.ConnectError) and not self._was_reached:
                raise self._unreachable(error) from None
            raise NoReply("the connection to the server was lost") from None
        refusal = UNSUPPORTED.search(content) if response.status_code == 400 else None
        if refusal and refusal[1].decode() in body:
            self._unsupported.add(refusal[1].decode())
            return self._post(messages)
        self._check(response, content)
        try:
            choice = json.loads(content)["choices"][0]
            text = choice["message"]["content"]
        except (ValueError, LookupError, TypeError, RecursionError):
            raise NoReply("the server sent no chat completion") from None
        # JSON can hold half of an emoji, which no file or request can.
        text = text.encode(errors="replace").decode() if isinstance(text, str) else ""
        return Reply(text, choice.get("finish_reason") == "length")

    def _unreachable(self, cause: object) -> InputError:
        return InputError(f"{self._options.url}: no connection ({cause}). Is the server running?")

    def _check(self, response: httpx.Response, content: bytearray) -> None:
        if response.is_success:
            return
        status, said = response.status_code, content.decode(errors="replace")
        said = said.replace(self._key, "...") if self._key else said
        told = f"{self._options.url} answered {status}: {said[:300]!r}."
        if status < 400:
            raise InputError(
                f"{self._options.url} redirects, and images go only to the address in the spec. "
                "Set `url` to the server's own address."
            )
        if status in ADVICE:
            raise InputError(f"{told} {ADVICE[status]}")
        if status not in self._refusals:
            self._refusals.add(status)
            warn(told)
        after_s = response.headers.get("Retry-After", "")
        raise NoReply(
            f"the server answered {status}",
            repeat=status in (408, 429) or status >= 500,
            wait_s=float(after_s) if after_s.isdecimal() else 0,
        )


def _in_full(model: str) -> str:
    """Ollama ignores case, and has a default registry and tag."""
    name = model.lower().removeprefix("registry.ollama.ai/").removeprefix("library/")
    return name if ":" in name.rpartition("/")[2] else f"{name}:latest"
