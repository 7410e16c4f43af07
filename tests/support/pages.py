"""What a reader does with the report."""

import shutil

import pandas as pd

from regfuse.graphstore import open_store
from regfuse.graphstore.model import Release, SourceContent

ODD = '<img src=x onerror="alert(1)">$a^$ {{7*7}}</script>'


def store_with_papers(demo_folder, place):
    """A copy of the demo's store in which a further source cites papers for half of the edges."""
    with open_store(shutil.copytree(demo_folder / "store", place), write=True) as store:
        edges = store.edges_of(store.names().index).query("directed")
        edges = edges.drop_duplicates(["regulator", "target"]).iloc[::2]
        pmids = [
            "|".join(str(1000 + 3 * n + m) for m in range(1 + n % 3)) for n in range(len(edges))
        ]
        edges = edges.drop(columns=["source", "release"]).assign(pmids=pmids, evidence="validated")
        store.replace([SourceContent(Release("cited", "1", [], [], edges=len(edges)), edges=edges)])
    return place


def look_up(page, name):
    """Type a name, press Enter, and return the heading of the answer."""
    page.keyboard.press("Escape")
    page.fill("#query", name)
    page.press("#query", "Enter")
    page.wait_for_selector("#panel:visible")
    return page.inner_text("#answer h2")


def saved(page, control):
    """The file that a click saves."""
    with page.expect_download() as download:
        control.click()
    return download.value.path()


def saved_table(page, table):
    return pd.read_csv(saved(page, table.get_by_text("Save TSV")), sep="\t")


def cells(table):
    """The text of the rows that show."""
    return table.locator("tbody tr:visible").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    )
