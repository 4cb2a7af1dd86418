"""Pupil Cloud's REST API. The token goes to the given server and nowhere else."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import httpx

from deixis import InputError
from deixis.kit import BLOCK_BYTES, counter
from deixis_pupil.cloud import TOKEN_VARIABLE

TIMEOUT_S = 60
LOOPBACK = ("127.0.0.1", "localhost", "::1")
ADVICE = {
    401: f"It doesn't accept the token in {TOKEN_VARIABLE}. Make a new one in Cloud's settings.",
    403: "The token's owner may not download from that workspace. Check --workspace.",
    404: "It doesn't have that workspace or recording. Check --workspace, and the phone's upload.",
    503: "The recording is still uploading or being processed. Try again later.",
}


@dataclass(frozen=True)
class Listed:
    id: str
    start_ns: int


class Cloud:
    def __init__(self, url: str, workspace: str, token: str) -> None:
        if not re.fullmatch(r"[!-~]+", token := token.strip()):
            raise InputError(f"Set {TOKEN_VARIABLE} to a developer token from Cloud's settings.")
        server = urlsplit(url)
        local = server.hostname in LOOPBACK
        if server.scheme != "https" and not (local and server.scheme == "http"):
            raise InputError("--url must begin with https://, so that the token is encrypted.")
        self._host, self._token, self._local = server.hostname, token, local
        self._url = f"{url.rstrip('/')}/workspaces/{quote(workspace, safe='')}"

    def recordings(self) -> list[Listed]:
        with self._get("recordings/") as response:
            content = response.read()
        try:
            answer = json.loads(content)
            entries = answer["result"] if isinstance(answer, dict) else answer
            return [_listed(entry) for entry in entries if entry.get("recorded_at")]
        except (ValueError, LookupError, TypeError, AttributeError):
            raise InputError(
                f"{self._host} lists its recordings in an unknown form. Give --recording ID."
            ) from None

    def download(self, recording_id: str, path: Path) -> None:
        """The "Timeseries Data + Scene Video" export, as a ZIP file."""
        query = f"recordings:raw-data-export?ids={quote(recording_id, safe='')}"
        with self._get(query) as response, path.open("wb") as file:
            size = int(response.headers.get("content-length", 0))
            with counter("Downloading (MiB)", -(-size // BLOCK_BYTES) or None) as advance:
                for block in response.iter_bytes(BLOCK_BYTES):
                    file.write(block)
                    advance(1)

    @contextmanager
    def _get(self, resource: str) -> Iterator[httpx.Response]:
        """Nothing that the server says is repeated, since it might quote the token."""
        client = httpx.Client(
            timeout=TIMEOUT_S,
            follow_redirects=True,
            trust_env=not self._local,
            event_hooks={"request": [self._sign]},
        )
        try:
            with client, client.stream("GET", f"{self._url}/{resource}") as response:
                if not response.is_success:
                    status = response.status_code
                    advice = ADVICE.get(status, "Try again later.")
                    raise InputError(f"{self._host} answered with status {status}. {advice}")
                yield response
        except httpx.ConnectError as error:
            raise OSError(f"fetching from {self._host} failed: {error}") from None
        except httpx.HTTPError:
            raise OSError(f"the answer from {self._host} broke off. Try again.") from None

    def _sign(self, request: httpx.Request) -> None:
        """A redirect carries its headers along, so each request is signed anew or not at all."""
        request.headers.pop("api-key", None)
        server = httpx.URL(self._url)
        if (request.url.scheme, request.url.netloc) == (server.scheme, server.netloc):
            request.headers["api-key"] = self._token


def _listed(entry: dict[str, Any]) -> Listed:
    start = datetime.fromisoformat(entry["recorded_at"])
    start = start if start.tzinfo else start.replace(tzinfo=UTC)
    return Listed(str(entry["id"]), round(start.timestamp() * 1e9))
