"""Every command as a whole process, on both engines, with luad and the real network."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from .harness import BEER, LUAD, NETWORK, REGFUSE, SHARED, Row, local_server, peer_python, process

Jobs = dict[str, list]
_SCRIPT = SHARED.parent / "tools" / "peer_pipeline.py"
_RACED = ("subtype", "validate", "upstream", "characterize --groups", "prognosis")
_COUNT = "MATCH (:Molecule)-[e:REGULATES]->(:Molecule) RETURN e.source, count(*)"


def run(folder: Path) -> Iterator[Row]:
    """The rows with a peer are against a plain script: pandas, snf2, scikit-learn and lifelines."""
    script = [peer_python(folder, "pandas", "snf2", "scikit-learn", "lifelines"), _SCRIPT, LUAD, 3]
    files = (LUAD / name for name in ("mrna.tsv.gz", "mirna.tsv.gz", "clinical.tsv"))
    with_store, without_store = cohort_jobs(folder, *files)
    embedded = folder / "store"

    def on(engine: str, store: object, repeats: int) -> Iterator[Row]:
        yield from timed({"load": ["load", NETWORK]}, store, engine)
        for row in timed(_questions(folder) | with_store, store, engine, repeats):
            if row.task.startswith(_RACED):  # Each time anew, as a machine's speed drifts.
                seconds = min(process("the script", *script).seconds for _ in range(repeats))
                row = replace(row, peer="the plain script", peer_seconds=seconds)
            yield row

    yield from timed({"--help": ["--help"], "demo": ["demo", *_out(folder, "demo")]}, repeats=3)
    yield from on("embedded", embedded, 3)
    yield from timed(without_store, repeats=3)
    with local_server(folder) as address:
        yield from on("Neo4j", address, 1)
        sharing = {
            "copy to Neo4j": ["copy", "--overwrite"],
            "browser": ["browser", "MYC", "--study", folder / "study", "--no-open"],
        }
        yield from timed(sharing, embedded, "embedded")
        removals = {"unpublish": ["unpublish", "study"], "unload": ["unload", "trrust"]}
        yield from timed(removals, embedded, "embedded")
        yield from timed(removals, address, "Neo4j")
        yield from timed({"neo4j status": ["neo4j", "status"]})


def timed(jobs: Jobs, store: object = "", engine: str = "", repeats: int = 1) -> Iterator[Row]:
    """The fastest run of each job."""
    for task, words in jobs.items():
        name = f"{task} ({engine})" if engine else task
        words = [REGFUSE, *words, *(["--store", store] if store else [])]
        yield min((process(name, *words) for _ in range(repeats)), key=lambda row: row.seconds)


def cohort_jobs(
    folder: Path, mrna: Path, mirna: Path, clinical: Path, *reading: str
) -> tuple[Jobs, Jobs]:
    """The commands that read a cohort or its study: those with a store, and those without."""
    views, study = ["--mrna", mrna, "--mirna", mirna], folder / "study"
    cohort = [*views, "--clinical", clinical, *reading]
    other = ["--mrna", BEER / "mrna.tsv.gz", "--clinical", BEER / "clinical.tsv"]
    with_store = {
        "subtype --quick": ["subtype", *cohort, "-k", 3, "--quick", *_out(folder, "study")],
        "subtype": ["subtype", *cohort, "-k", 3, *_out(folder, "study")],
        "characterize": ["characterize", study],
        "characterize --groups": [
            *("characterize", *cohort, "--groups", "gender", *_out(folder, "groups"))
        ],
        "validate": ["validate", study, *other, *_out(folder, "validation")],
        "prognosis": ["prognosis", *cohort, *_out(folder, "risk")],
        "signature": ["signature", *cohort, *_out(folder, "signature")],
        "compare": ["compare", *cohort, "-k", 3, "--resamples", 0],
        "explore MYC": ["explore", study, "MYC"],
        "loops --subtype": ["loops", "--study", study, "--subtype", 1],
        "publish": ["publish", study],
    }
    without_store = {
        "predict": ["predict", study, *views],
        "survival": ["survival", study, "--covariate", "age"],
        "report": ["report", study],
    }
    return with_store, without_store


def _questions(folder: Path) -> Jobs:
    return {
        "query": ["query", _COUNT],
        "sources": ["sources"],
        "targets MYC": ["targets", "MYC"],
        "regulators BCL11A": ["regulators", "BCL11A"],
        "evidence miR-21 PTEN": ["evidence", "miR-21", "PTEN"],
        "paths": ["paths", "MYC", "BCL11A"],
        "loops MYC": ["loops", "MYC"],
        "upstream": ["upstream", SHARED / "perturbations" / "mirna" / "scores.tsv.gz"],
        "rank": ["rank"],
        "export MYC": ["export", "MYC", *_out(folder, "MYC.graphml")],
        "export": ["export", *_out(folder, "all.tsv")],
    }


def _out(folder: Path, name: str) -> list:
    return ["--out", folder / name, "--overwrite"]
