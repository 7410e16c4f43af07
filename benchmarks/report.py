"""Drawing luad's report, and opening it and looking molecules up in Chromium."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from regfuse.graphstore import open_store
from regfuse.report import write_study
from regfuse.study import load_manifest, read_cohort, subtype

from .harness import LUAD, NETWORK, REGFUSE, Row, process

# From the key press to the frame that shows the answer, in milliseconds.
_LOOK_UP = """async (name) => {
  const [start, input] = [performance.now(), document.getElementById("query")];
  input.value = name;
  input.dispatchEvent(new Event("input"));
  input.form.requestSubmit();
  do await new Promise(requestAnimationFrame);
  while (!document.querySelector("#answer h2")?.textContent.startsWith(name));
  document.getElementById("panel").getBoundingClientRect();
  return performance.now() - start;
}"""


def run(folder: Path) -> Iterator[Row]:
    views = ("mrna", "mirna")
    cohort = read_cohort(
        {view: LUAD / f"{view}.tsv.gz" for view in views},
        LUAD / "clinical.tsv",
        normals={view: LUAD / f"extra_{view}_normal.tsv.gz" for view in views},
    )
    with open_store(folder / "store", write=True) as store:
        load_manifest(store, NETWORK)
        write_study(subtype(cohort, store), folder / "luad", report=False)
    yield process("report, luad", REGFUSE, "report", folder / "luad")
    yield from in_chromium(folder / "luad" / "report.html")


def in_chromium(report: Path) -> Iterator[Row]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(report.as_uri())
        page.wait_for_selector("body.ready")
        seconds = page.evaluate("performance.now()") / 1000
        yield Row(f"Open its {report.stat().st_size / 1e6:.1f} MB", seconds)
        for name in ("NKX2-1", "MYC", "hsa-miR-21-5p"):
            yield Row(f"Look up {name}", page.evaluate(_LOOK_UP, name) / 1000)
