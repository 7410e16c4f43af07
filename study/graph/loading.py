"""Sources into the graph, all or nothing, and the account of what is there."""

import json
import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa

from ...graphstore.model import ALL_EDGES, EdgeFilter, Release, SourceContent
from ...graphstore.store import Store
from ...loaders.errors import InputError
from ...loaders.names.identifiers import UNKNOWN, Resolver
from ..progress import track

if TYPE_CHECKING:
    from ...loaders.sources.format import Names
    from ...loaders.sources.manifest import Source

log = logging.getLogger(__name__)


def resolver(store: Store) -> Resolver:
    """Build the resolver for the names that a store holds.

    Parameters
    ----------
    store
        An open store.

    Returns
    -------
    resolver
        Finds the molecules that symbols, aliases and ids stand for.

    Examples
    --------
    >>> resolver(store).lookup("simtf1")["name"].tolist()
    ['SIMTF1']
    """
    return store.kept.value("resolver", lambda: Resolver(store.molecules(), store.precursors()))


def prepare_store(store: Store, edges: EdgeFilter = ALL_EDGES) -> None:
    """Do all that ranking needs of a store before the cohort is known. Any thread may call this."""
    resolver(store)
    store.releases()
    store.records("sources")  # opens the engine
    store.source_counts([], edges)


def load(
    store: Store,
    what: str | Path,
    files: Sequence[str | Path] = (),
    *,
    name: str | None = None,
    release: str | None = None,
    **options: Any,
) -> list[Release]:
    """Load a manifest, or one source's files, as `regfuse load` does.

    Parameters
    ----------
    store
        A store that is open for writing.
    what
        A TOML manifest; or a database such as mirtarbase, or edges for your own table.
    files
        The source's files.
    name
        The name to keep the source under.
    release
        The source's version, for the record.
    **options
        The options of the source's format, such as `min_score`.

    Returns
    -------
    releases
        The account of each source's rows.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("lab.csv").write_text("tf,target\\nSIMTF1,SIMTF2\\n")
    >>> with open_store("lab-store", write=True) as new_store:
    ...     store.copy_to(new_store)
    ...     load(new_store, "edges", ["lab.csv"], name="lab", evidence="validated")[0].edges
    1
    """
    from ...loaders.sources.catalogue import FORMATS
    from ...loaders.sources.manifest import source

    if not files and str(what).lower() not in FORMATS:
        if options or name or release:
            raise InputError(f"Put the options of each source into {what}.")
        return load_manifest(store, what)
    wanted = source(name or str(what), files, format=str(what), release=release, **options)
    if not name and not release:
        _refuse_to_replace_by_accident(store, wanted)
    return load_sources(store, [wanted])


def load_manifest(store: Store, path: Path | str) -> list[Release]:
    """Load every source of a manifest, as `load_sources` does.

    Parameters
    ----------
    store
        A store that is open for writing.
    path
        A TOML file with a ``[[source]]`` table for each source.

    Returns
    -------
    releases
        The account of each source's rows.

    Examples
    --------
    >>> with open_store("new-store", write=True) as new_store:
    ...     releases = load_manifest(new_store, "demo/inputs/network.toml")
    >>> "hgnc" in [release.source for release in releases]
    True
    """
    from ...loaders.sources.manifest import read_manifest

    return load_sources(store, read_manifest(path))


def load_sources(store: Store, sources: Sequence["Source"]) -> list[Release]:
    """Read all the sources, then write them in one step; each replaces the source of its name.

    A source that is already there, from the same files and options, is left as it is.

    Parameters
    ----------
    store
        A store that is open for writing.
    sources
        From `source` or `read_manifest`.

    Returns
    -------
    releases
        The account of each source's rows.

    Examples
    --------
    >>> names = read_manifest("demo/inputs/network.toml")[:2]
    >>> with open_store("new-store", write=True) as new_store:
    ...     [release.source for release in load_sources(new_store, names)]
    ['hgnc', 'mirbase']
    """
    stored = {release.source: replace(release, loaded_at="") for release in store.releases()}
    contents = _read_sources(store, sources, stored)
    changed = [content for name, content in contents.items() if content.release != stored.get(name)]
    if changed:
        pa.default_memory_pool().release_unused()
        store.replace(changed)
    for name, content in contents.items():
        _warn_of_unknown_names(content.release)
        if content.release == stored.get(name):
            log.info("%s is already loaded.", name)
        elif name in stored:
            log.info("Replaced %s, release %s.", name, stored[name].release)
    return [release for release in store.releases() if release.source in contents]


def find_release(store: Store, name: str) -> Release:
    """The loaded source of this name, in any letter case."""
    releases = store.releases()
    for release in sorted(releases, key=lambda release: release.source != name):
        if release.source.casefold() == name.casefold():
            return release
    loaded = ", ".join(release.source for release in releases) or "none"
    raise InputError(f"No source called {name!r} is loaded. The loaded sources: {loaded}.")


def source_table(releases: Sequence[Release]) -> pd.DataFrame:
    """A row for each source, with its counts and provenance."""
    columns = "source release rows kept merged dropped edges reasons files sha256 url terms"
    rows = [
        (
            *(release.source, release.release, release.rows_read, release.rows_kept),
            *(release.rows_merged, sum(release.dropped.values()), release.edges),
            "; ".join(f"{reason}: {count}" for reason, count in release.dropped.items()),
            *("|".join(release.files), "|".join(release.sha256), release.url, release.terms),
            json.dumps(release.options, ensure_ascii=False),
            *(release.loaded_at, release.citation),
        )
        for release in releases
    ]
    return pd.DataFrame(rows, columns=[*columns.split(), "options", "loaded_at", "citation"])


def dropped_names(releases: Sequence[Release]) -> pd.DataFrame:
    """``source reason name`` for each name that could not be resolved."""
    rows = [
        (release.source, reason, name)
        for release in releases
        for reason, names in release.dropped_names.items()
        for name in names
    ]
    return pd.DataFrame(rows, columns=["source", "reason", "name"])


def _refuse_to_replace_by_accident(store: Store, source: "Source") -> None:
    """A second table loaded as `edges` or `gmt` is seldom meant as a new release of the first."""
    files = [file.name for file in source.files]
    for release in store.releases():
        if release.source == source.name in ("edges", "gmt") and release.files != files:
            raise InputError(
                f"The source {source.name} already holds {release.files[0]}. Give `name=NAME` to "
                f"keep both, or `name={source.name}` to replace it."
            )


def _read_sources(
    store: Store, sources: Sequence["Source"], stored: dict[str, Release]
) -> dict[str, SourceContent]:
    """HGNC and miRBase first, then the others through the names that those give."""
    from ...loaders.sources.catalogue import AUTHORITIES, FORMATS
    from ...loaders.sources.content import name_content, resolved_content

    for source in sources:
        for file in source.files:
            if not file.is_file():
                raise InputError(f"{file} is not a file. Check the path given for {source.name}.")
    contents = {
        source.name: name_content(_read_names(store, source), _release(source))
        for source in sources
        if source.name in AUTHORITIES
    }
    if others := [source for source in sources if source.name not in AUTHORITIES]:
        releases = stored | {name: content.release for name, content in contents.items()}
        authorities = [releases[name] for name in AUTHORITIES if name in releases]
        if len(authorities) < len(AUTHORITIES):
            lacking = " and ".join(name for name in AUTHORITIES if name not in releases)
            raise InputError(
                f"Load {lacking} first: the names in {others[0].name} are resolved through HGNC "
                "and miRBase. `regfuse fetch` downloads both."
            )
        names = _resolver_after(store, list(contents.values()))
        for source in track(others, "Reading sources"):
            parts = FORMATS[source.format].read(source.files, **source.options)
            contents[source.name] = resolved_content(parts, _release(source, authorities), names)
    return contents


def _read_names(store: Store, source: "Source") -> "Iterable[Names]":
    """A miRBase without aliases keeps the names that the store knew, so no edge is cut off."""
    from ...loaders.sources.databases import hgnc, mirbase

    if source.name == "hgnc":
        return hgnc.read(source.files)
    return mirbase.read(source.files, mirbase.history_of(store.molecules(), store.precursors()))


def _warn_of_unknown_names(release: Release) -> None:
    """Real sources lose a few rows in a hundred; many more means the wrong column or release."""
    unknown = release.dropped.get(UNKNOWN, 0)
    if unknown > 0.25 * (release.rows_kept + release.rows_merged):
        log.warning(
            "%s lost %d rows to unknown names. `regfuse sources %s --dropped` lists them.",
            *(release.source, unknown, release.source),
        )


def _release(source: "Source", authorities: Sequence[Release] = ()) -> Release:
    from ...loaders.text.files import checksum

    options = {"format": source.format, **source.options}
    if authorities:
        options["resolved_with"] = {one.source: one.sha256 for one in authorities}
    # Only the files' names: a store may be shared, and a path says where its owner works.
    files = [file.name for file in source.files]
    digests = [checksum(file) for file in source.files]
    release = Release(source.name, source.release, files, digests, source.url, source.terms)
    return replace(release, citation=source.citation, options=options)


def _resolver_after(store: Store, authorities: list[SourceContent]) -> Resolver:
    """The resolver that the store will have once these authorities have replaced its own."""
    molecules, precursors = store.molecules(), store.precursors()
    for content in authorities:
        assert content.molecules is not None
        of_mirbase = content.precursors is not None
        others = molecules[molecules["kind"].eq("miRNA") != of_mirbase]
        molecules = pd.concat([others.astype(object), content.molecules], ignore_index=True)
        precursors = precursors if content.precursors is None else content.precursors
    return Resolver(molecules, precursors)
