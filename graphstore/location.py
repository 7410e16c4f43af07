"""Where a store is."""

import os
from pathlib import Path

import platformdirs


def home() -> Path:
    """The folder of the default store and the local server: $REGFUSE_HOME, or the data folder."""
    return Path(os.environ.get("REGFUSE_HOME") or platformdirs.user_data_dir("regfuse", False))


def locate(location: str | Path | None) -> str | Path:
    """A server's address as text, or an embedded store's folder as a path."""
    location = location or os.environ.get("REGFUSE_STORE") or home() / "store"
    return location if "://" in str(location) else Path(location).expanduser().absolute()
