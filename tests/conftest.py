"""Fixtures for all tests. Those that need a graph store are in support/store_fixtures.py."""

import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from regfuse.cli.app import main

pytest_plugins = ["support.store_fixtures"]

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def own_home(tmp_path_factory):
    """No test reads or writes the user's own store."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REGFUSE_HOME", str(tmp_path_factory.mktemp("home")))
        for name in ("REGFUSE_STORE", "NEO4J_USERNAME", "NEO4J_PASSWORD", "NEO4J_DATABASE"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of real data, which keeps its owners' terms and is not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data in ../shared/data is absent")
    return folder


@pytest.fixture(scope="session")
def rscript():
    """rscript(code, folder, *packages) runs R in the folder and returns what it printed."""

    def run(code, folder, *packages):
        if not shutil.which("Rscript"):
            pytest.skip("R is not installed")
        load = "".join(
            f"if (!suppressMessages(require({name}))) quit(status = 77)\n" for name in packages
        )
        (folder / "check.R").write_text(load + code)
        done = subprocess.run(["Rscript", "check.R"], cwd=folder, capture_output=True, text=True)
        if done.returncode == 77:
            pytest.skip(f"R lacks one of {', '.join(packages)}")
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """cli("rank", "--store", path) runs the real entry point in this process."""

    def run(*args):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(arg) for arg in args])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def demo_folder(tmp_path_factory):
    """What `regfuse demo` writes: a study with its `inputs` and `store`. Tests only read it."""
    folder = tmp_path_factory.mktemp("demo") / "study"
    with pytest.raises(SystemExit) as stop:
        main(["demo", "--out", str(folder)])
    assert not stop.value.code
    return folder


@pytest.fixture(scope="session")
def luad_folder(shared, tmp_path_factory, worker_id):
    """TCGA's lung adenocarcinomas as a study, with current.toml as its `store`. Tests only read it.

    The first of pytest-xdist's workers to ask makes it for all.
    """
    from filelock import FileLock

    base = tmp_path_factory.getbasetemp()
    folder, files = (
        (base if worker_id == "master" else base.parent) / "luad",
        shared / "cohorts/luad",
    )
    store = ("--store", folder.with_name("current"))
    subtype = [
        *("subtype", "--clinical", files / "clinical.tsv", "--resamples", 5, "--rewirings", 0),
        *("--mrna", files / "mrna.tsv.gz", "--mirna", files / "mirna.tsv.gz", "--out", folder),
        *("--normals", f"mrna={files / 'extra_mrna_normal.tsv.gz'}"),
        *("--mutations", shared / "omics/luad/mutations.maf.gz"),
    ]
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            for command in (["load", shared / "current.toml"], subtype):
                with pytest.raises(SystemExit) as stop:
                    main(list(map(str, [*command, *store])))
                assert not stop.value.code
            store[1].rename(folder / "store")
    return folder


@pytest.fixture
def page():
    """A tab of headless Chromium."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium).new_page()
