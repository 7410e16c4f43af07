"""The functions of `regfuse.study` and `regfuse.report` as a notebook calls them, on luad."""

from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from pathlib import Path

from regfuse import report, study
from regfuse.graphstore import Store, open_store
from regfuse.loaders import read_manifest

from .harness import BEER, LUAD, NETWORK, SHARED, Row, best_of, local_server

Jobs = dict[str, Callable[[], object]]
_VIEWS = {view: LUAD / f"{view}.tsv.gz" for view in ("mrna", "mirna")}
_MUTATIONS = {"mutations": SHARED / "omics" / "luad" / "mutations.maf.gz"}


def run(folder: Path) -> Iterator[Row]:
    results = {}

    def timed(jobs: Jobs, engine: str = "") -> Iterator[Row]:
        """Keeps each job's result for the later ones. A short job is timed again, warm."""
        for name, job in jobs.items():
            seconds = best_of(lambda name=name, job=job: results.update({name: job()}), 1)
            yield Row(name + engine, min(seconds, best_of(job, 2)) if seconds < 1 else seconds)

    yield from timed({"read_cohort": partial(study.read_cohort, _VIEWS, LUAD / "clinical.tsv")})
    with local_server(folder) as address:
        for engine, location in (("Neo4j", address), ("embedded", folder / "store")):
            with open_store(location, write=True) as store:
                yield from timed(_with_store(store, results), f" ({engine})")
    yield from timed(_without_store(folder, results))
    yield from timed(_figures(results))


def _with_store(store: Store, results: dict) -> Jobs:
    cohort = results["read_cohort"]
    other = study.read_cohort({"mrna": BEER / "mrna.tsv.gz"}, BEER / "clinical.tsv")
    [trrust] = [source for source in read_manifest(NETWORK) if source.name == "trrust"]
    return {
        "load_manifest": lambda: study.load_manifest(store, NETWORK),
        "load_sources, a small one": lambda: study.load_sources(store, [trrust]),
        "load, a small source": lambda: study.load(store, "trrust", trrust.files),
        "resolver": lambda: study.resolver(store).match(cohort.views["mrna"].values.columns),
        "targets": lambda: study.targets(store, "MYC"),
        "regulators": lambda: study.regulators(store, "BCL11A"),
        "evidence": lambda: study.evidence(store, "miR-21", "PTEN"),
        "paths": lambda: study.paths(store, "MYC", "BCL11A"),
        "loops": lambda: study.loops(store, "MYC"),
        "subnetwork": lambda: study.subnetwork(store, ["MYC"]),
        "rank": lambda: study.rank(store, cohort),
        "upstream": lambda: study.upstream(store, results["targets"]["name"]),
        "activities": lambda: study.activities(cohort, store),
        "subtype": lambda: study.subtype(cohort, store, k=3),
        "add_views": lambda: study.add_views(results["subtype"], _MUTATIONS),
        "characterize": lambda: study.characterize(results["add_views"], store),
        "characterize_groups": lambda: study.characterize_groups(cohort, store, groups="gender"),
        "active_loops": lambda: study.active_loops(results["subtype"], store, 1),
        "explore": lambda: study.explore(results["subtype"], store, "MYC"),
        "validate": lambda: study.validate(results["subtype"], other, store),
        "prognosis": lambda: study.prognosis(cohort, store),
        "signature": lambda: study.signature(cohort, store),
        "compare": lambda: study.compare(cohort, store, ks=[3], resamples=0),
        "publish": lambda: study.publish(results["subtype"], store, "luad"),
    }


def _without_store(folder: Path, results: dict) -> Jobs:
    cohort, subtypes, out = results["read_cohort"], results["characterize"], folder / "study"
    return {
        "with_endpoint": lambda: study.with_endpoint(cohort, LUAD / "clinical.tsv"),
        "read_new_patients": lambda: study.read_new_patients(cohort, _VIEWS),
        "predict": lambda: study.predict(subtypes, results["read_new_patients"]),
        "survival": lambda: study.survival(subtypes, covariates=["age"]),
        "to_anndata": lambda: study.to_anndata(subtypes),
        "to_mudata": lambda: study.to_mudata(subtypes),
        "write_study": lambda: report.write_study(subtypes, out, overwrite=True),
        "read_study": lambda: study.read_study(out),
        "update_study, present": lambda: report.update_study(
            out, partial(report.present, title="Lung")
        ),
        "write_comparison": lambda: report.write_comparison(
            results["compare"], folder / "comparison", overwrite=True
        ),
        "write_neighbourhood": lambda: report.write_neighbourhood(
            subtypes, results["explore"], folder / "MYC", overwrite=True
        ),
    }


def _figures(results: dict) -> Jobs:
    """Each figure, drawn and saved as a PDF at a journal's width."""
    studies = {
        "prognosis_figure": [results["prognosis"]],
        "replication_figure": [results["validate"]],
        "survival_in_both_figure": [results["validate"]],
        "signature_figure": [results["signature"]],
        "temperature_figure": [results["signature"]],
        "neighbourhood_figure": [results["subtype"], results["explore"]],
    }

    def save(name: str) -> None:
        figure = getattr(report, name)(*studies.get(name, [results["characterize"]]))
        report.at_width(figure, 183).savefig(BytesIO(), format="pdf")

    return {name: partial(save, name) for name in report.__all__ if name.endswith("_figure")}
