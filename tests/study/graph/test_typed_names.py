"""A typed name means what the resolver says, though most are found without it."""

import subprocess
import sys

import pytest
from support.source_files import FILES, write

from regfuse.graphstore import open_store
from regfuse.loaders.errors import InputError
from regfuse.study import load, resolver
from regfuse.study.graph.typed_names import find_molecules

SPELLINGS = (
    str,
    str.lower,
    str.upper,
    "{}.1".format,
    lambda word: word.removeprefix("hsa-"),
    lambda word: word.removeprefix("hsa-").replace("mir", "miR"),
    lambda word: word.removeprefix("hsa-").replace("-", "", 1),
    lambda word: f"{word[:-1]}-{word[-1]}",
)


def outcome(ask):
    try:
        return ask()
    except InputError as error:
        return str(error)


def test_each_spelling_of_each_key_agrees_with_the_resolver(store_location, tmp_path):
    with open_store(store_location, write=True) as store:
        load(store, write(tmp_path, FILES)[-1])
        names = resolver(store)
        tables = (store.molecules(), store.precursors()[["id", "name", "aliases"]])
        keys = {key for table in tables for cell in table.values.flat for key in cell.split("|")}
        words = sorted({spell(key) for key in keys - {""} for spell in SPELLINGS})
        for word in words[:: 7 if "://" in store_location else 2]:
            truth = outcome(lambda w=word: names.lookup(w)[["id", "name"]].to_numpy().tolist())
            found = outcome(lambda w=word: [*map(list, find_molecules(store, w).items())])
            assert found == truth, word


@pytest.mark.parametrize("names", [("miR-21", "MMAC1"), ("MIR21", "103")])
def test_an_old_name_needs_no_heavy_library(tmp_path, names):
    with open_store(tmp_path / "store", write=True) as store:
        load(store, write(tmp_path, FILES)[-1])
    code = (
        "import sys; from regfuse.cli.app import app; "
        "app(sys.argv[1:], standalone_mode=False); sys.exit('numpy' in sys.modules)"
    )
    command = [sys.executable, "-c", code, "evidence", *names, "--store", store.name]
    assert "hsa-miR-21-5p" in subprocess.check_output(command, text=True)
