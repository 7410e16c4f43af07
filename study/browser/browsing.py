"""From a store and a study to a link that opens Neo4j Browser on a drawing."""

import logging
import os
import re
from datetime import UTC, datetime
from itertools import chain, count
from pathlib import Path
from urllib.parse import quote, urlencode, urlsplit

from ...graphstore.errors import StoreError
from ...graphstore.neo4j.mirroring import Mirror
from ...graphstore.neo4j.server import LocalServer
from ...graphstore.store import Store, open_store
from ...loaders.errors import InputError
from ..graph.queries import find_molecules
from ..storage.commits import SUMMARY
from .drawing import network_query, subtype_query

log = logging.getLogger(__name__)


def browser_link(
    store: Store,
    molecule: str | None = None,
    *,
    study: str | Path | None = None,
    subtype: int | None = None,
    limit: int = 30,
    url: str | None = None,
) -> str:
    """Prepare a drawing for Neo4j Browser, and return the link to it, which holds no password.

    For an embedded store, the local server is started if need be, and brought up to date with it.

    Parameters
    ----------
    store
        The graph to draw from.
    molecule
        Any name or id of the centre.
    study
        Colour the molecules by their levels in this study: a folder, or a published study's name.
    subtype
        The group to draw; by default the one in which the centre stands out most.
    limit
        How many pairs to draw.
    url
        Where Browser is, if not at the server's port 7474.

    Returns
    -------
    link
        Browser's address, with the connection and the query filled in.

    Examples
    --------
    >>> browser_link(store, "SIMTF1", study="demo")  # doctest: +SKIP
    'http://127.0.0.1:7474/browser/?dbms=...'
    """
    if limit < 1:
        raise InputError(f"`limit=` must be at least 1; got {limit}.")
    if study is None and subtype is not None:
        raise InputError("`subtype=` needs the study too; give `study=`.")
    with open_store(_server_for(store, molecule, study), write=True) as server:
        # With an empty store, the user may work in the server itself.
        if store.releases() and (mirror := Mirror.between(store.engine, server.engine)):
            mirror.update()
        if not server.releases():
            raise _empty(store)
        centres = {} if molecule is None else find_molecules(server, molecule)
        if study is None:
            query = network_query(server, centres, limit)
        else:
            query = subtype_query(server, centres, _published(study, store, server), subtype, limit)
        return _link(server.name, query, url)


def _server_for(store: Store, molecule: str | None, study: str | Path | None) -> str:
    """The store's own address, or else that of the local server, which is started if need be."""
    if "://" in store.name:
        return store.name
    local = LocalServer()
    if not local.password_file.exists():  # a slip should not cost the first start's download
        if not store.releases():
            raise _empty(store)
        if molecule is not None:
            find_molecules(store, molecule)
        if study is not None:
            _folder_of(study, store)
    return local.resume().address


def _empty(store: Store) -> StoreError:
    return StoreError(f"The store at {store.name} is empty. Fill it with `regfuse load`.")


def _folder_of(study: str | Path, store: Store) -> Path | None:
    """The study's folder, or None if it is the name of a published one."""
    if ((folder := Path(study).expanduser()) / SUMMARY).exists():
        return folder
    if str(study) not in (names := [row["name"] for row in store.studies().to_dict("records")]):
        raise InputError(
            f"No study {str(study)!r}: it is no study folder, and the published ones are: "
            f"{', '.join(names) or 'none'}."
        )
    return None


def _published(study: str | Path, store: Store, server: Store) -> str:
    """The name of a study in the server. A folder's is published in the local one if need be."""
    if (folder := _folder_of(study, server)) is None:
        return str(study)

    from ..groups.publishing import publish, published_names
    from ..storage.folder import read_study

    stored = read_study(folder)
    times = {row["name"]: row["published_at"] for row in server.studies().to_dict("records")}
    saved = datetime.fromtimestamp(int((folder / SUMMARY).stat().st_mtime), UTC).isoformat()
    latest = max(published_names(stored, server), key=times.__getitem__, default=None)
    is_local = LocalServer().serves(urlsplit(server.name))
    if latest and (times[latest] >= saved or not is_local):
        return latest
    if not is_local:
        raise InputError(
            f"{folder} is not published in {server.name}. Run `regfuse publish` first."
        )
    mirror, title = Mirror(store.engine, server.engine), folder.resolve().name
    names = chain([title], (f"{title} ({number})" for number in count(2)))
    name = next(name for name in names if name not in times or mirror.is_from_folder(name))
    publish(stored, server, name)
    mirror.note_from_folder(name)
    return name


def _link(server: str, query: str, browser: str | None) -> str:
    address, local = urlsplit(server), LocalServer()
    if running := local.serves(address):
        log.info("Log in with the password in %s, and press Run.", local.password_file)
        address, browser = urlsplit(running.address), browser or running.browser
    if browser is None:
        host = re.sub(r":\d+$", "", address.netloc)
        secure = "+s" in address.scheme
        browser = f"https://{host}:7473/browser/" if secure else f"http://{host}:7474/browser/"
    user = quote(os.environ.get("NEO4J_USERNAME") or "neo4j", safe="")
    settings = {
        "dbms": f"{address.scheme}://{user}@{address.netloc}",
        "db": os.environ.get("NEO4J_DATABASE") or "neo4j",
        "cmd": "edit",
        "arg": query,
    }
    return f"{browser}?{urlencode(settings, quote_via=quote)}"
