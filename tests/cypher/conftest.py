"""One simulated graph, which these tests only read, on each engine."""

from contextlib import suppress

import pytest
from support.known_graph import KnownGraph
from support.store_fixtures import emptied

from regfuse.graphstore.errors import StoreError
from regfuse.graphstore.store import open_store


@pytest.fixture(scope="session")
def known_graph():
    return KnownGraph()


@pytest.fixture(scope="session")
def known_folder(known_graph, tmp_path_factory):
    folder = tmp_path_factory.mktemp("known")
    with open_store(folder, write=True) as store:
        known_graph.fill(store)
    return folder


@pytest.fixture(params=["embedded", "neo4j"])
def known_store(request, known_folder):
    """The server is shared, so it is filled again whenever another test has changed it."""
    location = known_folder
    if request.param == "neo4j":
        server = request.getfixturevalue("neo4j_server")
        location = server.address
        with open_store(known_folder) as folder:
            is_filled = False
            with suppress(StoreError), open_store(location) as store:
                is_filled = store.releases() == folder.releases()
            if not is_filled:
                with open_store(emptied(server), write=True) as empty:
                    folder.copy_to(empty)
    with open_store(location) as store:
        yield store
