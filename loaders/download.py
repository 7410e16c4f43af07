"""One file from a web server, with retries, and never an error page in its place."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from urllib.parse import unquote, urlsplit

import requests

from .errors import InputError

_CHUNK = 1 << 18
_TIMEOUTS = (15, 120)  # Seconds to connect, and to wait for more data.
PAUSES = (1.0, 4.0)  # Seconds before each further attempt.

Progress = Callable[..., Iterable[bytes]]


def file_name(url: str) -> str:
    """The last part of an address, which may follow an escaped slash."""
    return unquote(urlsplit(url).path).rsplit("/", 1)[-1]


def download(url: str, target: Path, progress: Progress) -> None:
    """Write the file to `target`, which the caller should discard after an error.

    `progress(chunks, description, total=)` passes the chunks on.
    """
    # Not the whole address, which may hold a password.
    place = f"{target.name} at {urlsplit(url).hostname}"
    for pause in (*PAUSES, None):
        try:
            _transfer(url, target, progress)
            break
        except requests.RequestException as error:
            status = None if error.response is None else error.response.status_code
            final = status is not None and status < 500 and status not in (408, 429)
            if pause is None or final:
                cause = f"HTTP status {status}" if status else "no connection, or it broke off"
                raise InputError(f"{place} could not be downloaded ({cause}).") from None
            time.sleep(pause)

    with target.open("rb") as stream:
        start = stream.read(1024).lstrip(b"\xef\xbb\xbf \t\r\n")
    if not start or start.startswith(b"<"):
        raise InputError(f"{place} came as {'a web page' if start else 'nothing'}, not as data.")


def _transfer(url: str, target: Path, progress: Progress) -> None:
    with requests.get(url, stream=True, timeout=_TIMEOUTS) as response:
        response.raise_for_status()
        size = response.headers.get("Content-Length", "")
        total = -(-int(size) // _CHUNK) if size.isdigit() else None
        with target.open("wb") as stream:
            stream.writelines(progress(response.iter_content(_CHUNK), target.name, total=total))
