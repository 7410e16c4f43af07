"""Fixtures that give a test a graph store."""

import pytest

from regfuse.graphstore.store import open_store


@pytest.fixture(params=["embedded"])
def store_location(request, tmp_path):
    """Where an empty store is, on each engine in turn."""
    return str(tmp_path / "store")


@pytest.fixture(scope="session")
def real_network(shared, tmp_path_factory):
    """Where an embedded store with network.toml loaded is. Tests only read it."""
    from regfuse.study.loading import load_manifest

    location = tmp_path_factory.mktemp("network")
    with open_store(location, write=True) as store:
        load_manifest(store, shared / "network.toml")
    return str(location)
