"""Pupil Cloud's REST API. The token goes to the given server and nowhere else."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote, urlsplit
from urllib.request import BaseHandler, ProxyHandler, Request, build_opener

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


class _Token(BaseHandler):
    """Signs each request anew, a redirected one too, if it goes to the server's own origin."""

    def __init__(self, url: str, token: str) -> None:
        self._origin, self._token = urlsplit(url)[:2], token

    def http_request(self, request: Request) -> Request:
        if urlsplit(request.full_url)[:2] == self._origin:
            request.add_unredirected_header("api-key", self._token)
        return request

    https_request = http_request


class Cloud:
    def __init__(self, url: str, workspace: str, token: str) -> None:
        if not re.fullmatch(r"[!-~]+", token := token.strip()):
            raise InputError(f"Set {TOKEN_VARIABLE} to a developer token from Cloud's settings.")
        server = urlsplit(url)
        local = server.hostname in LOOPBACK
        if server.scheme != "https" and not (local and server.scheme == "http"):
            raise InputError("--url must begin with https://, or the token would travel in clear.")
        self._host = server.hostname
        self._url = f"{url.rstrip('/')}/workspaces/{quote(workspace, safe='')}"
        self._opener = build_opener(_Token(url, token), ProxyHandler({} if local else None))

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
            total = response.length and -(-response.length // BLOCK_BYTES)
            with counter("Downloading (MiB)", total) as advance:
                while block := response.read(BLOCK_BYTES):
                    file.write(block)
                    advance(1)
            if response.length:
                raise HTTPException("the download broke off")

    @contextmanager
    def _get(self, resource: str) -> Iterator[HTTPResponse]:
        """Nothing that the server says is repeated, since it might quote the token."""
        try:
            with self._opener.open(f"{self._url}/{resource}", timeout=TIMEOUT_S) as response:
                yield response
        except HTTPError as error:
            error.close()
            advice = ADVICE.get(error.code, "Try again later.")
            raise InputError(f"{self._host} answered with status {error.code}. {advice}") from None
        except HTTPException:
            raise OSError(f"the answer from {self._host} broke off. Try again.") from None
        except OSError as error:
            raise OSError(f"fetching from {self._host} failed: {error}") from None


def _listed(entry: dict[str, Any]) -> Listed:
    start = datetime.fromisoformat(entry["recorded_at"])
    start = start if start.tzinfo else start.replace(tzinfo=UTC)
    return Listed(str(entry["id"]), round(start.timestamp() * 1e9))
