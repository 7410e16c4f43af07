"""The report as one HTML file that needs no network and no other file."""

import hashlib
import html
import re
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import jinja2

from ...study.demo.simulation import Simulation
from ...study.molecules.network import Network
from ...study.results import Study
from ..blocks import Block, Figure, Heading, Section, Table
from ..sections.inputs import preparation_sentences, software_sentence
from ..words import counted, listing
from .tables import table_address, table_html

_WEB = Path(__file__).parent / "web"
_SCRIPTS = ("elements", "tables", "atlas", "network", "molecule", "lookup", "page")
_PARAGRAPH = 400  # letters
# The ids of matplotlib's groups would repeat from one figure to the next, and nothing uses them.
_UNNEEDED = re.compile(r'<(?:(g) id="[^"]*"|metadata>.*?</metadata>\s*<)', re.S)


def render_page(
    study: Study,
    name: str,
    sections: Sequence[Section],
    lookup: dict[str, Any],
    *,
    patients: bool = True,
) -> str:
    """The page, for `with_pictures` to complete; without `patients`, none of their data."""
    if not patients:
        sections = [replace(part, blocks=_of_groups(part.blocks)) for part in sections]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_WEB),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "table": partial(table_html, grouping=study.grouping),
        "download": table_address,
    }
    environment.tests |= {
        "heading": lambda block: isinstance(block, Heading),
        "figure": lambda block: isinstance(block, Figure),
    }
    script = "\n".join((_WEB / f"{part}.js").read_text(encoding="utf-8") for part in _SCRIPTS)
    script = f'"use strict";\n{{\n{script}}}\n'
    network = study.get(Network) or Network([])
    return environment.get_template("page.html").render(
        name=name,
        stem=_slug(name),
        headline=_headline(study),
        description=_description(study),
        simulated=study.get(Simulation),
        simulated_network=any(s.release == "simulated" for s in network.sources),
        cards=_cards(study, sections),
        sections=_by_anchor(sections),
        has_patients=patients,
        privacy=_privacy(study, sections),
        methods=_methods(study, sections),
        atlas=lookup,
        script=script,
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _is_patient_level(block: Block) -> bool:
    return isinstance(block, Figure | Table) and block.patient_level


def _of_groups(blocks: Sequence[Block]) -> list[Block]:
    """The blocks without patient data, less any heading or section that only introduced those."""
    parts: list[list[Block]] = [[]]
    for block in blocks:
        parts += [[]] * isinstance(block, Heading)
        parts[-1].append(block)
    kept = []
    for part in parts:
        rest = [block for block in part if not _is_patient_level(block)]
        if len(rest) == len(part) or any(isinstance(block, Figure | Table) for block in rest):
            kept += rest
    return kept


def with_pictures(page: str, folder: Path) -> str:
    """The page with its figures, which were drawn into the folder meanwhile."""

    def picture(mark: re.Match[str]) -> str:
        svg = (folder / f"{html.unescape(mark[1])}.svg").read_text(encoding="utf-8")
        return _UNNEEDED.sub(r"<\1", svg[svg.index("<svg") :])

    return re.sub("<!--picture (.*?)-->", picture, page)


def _slug(text: str) -> str:
    return re.sub(r"\W+", "-", text.lower()).strip("-")[:60] or "study"


def _by_anchor(sections: Sequence[Section]) -> dict[str, Section]:
    anchors: dict[str, Section] = {}
    for section in sections:
        anchor = f"on-{_slug(section.title)}"
        anchors[f"{anchor}-{len(anchors)}" if anchor in anchors else anchor] = section
    return anchors


def _headline(study: Study) -> str:
    kind = "simulated patient" if study.get(Simulation) else "patient"
    patients = counted(len(study.labels), kind)
    return f"{counted(study.k, study.grouping.noun)} in {patients}" if study.k > 1 else patients


def _description(study: Study) -> str:
    grouping, views = study.grouping, study.cohort.views.values()
    origin = f"The {grouping.noun}s come from {grouping.origin}. " * bool(grouping.origin)
    return f"{origin * (study.k > 1)}The cohort has {listing(v.assay.title for v in views)} data."


def _cards(study: Study, sections: Sequence[Section]) -> list[dict[str, Any]]:
    grouping, facts = study.grouping, [fact for section in sections for fact in section.facts]
    return [
        {
            "group": group,
            "name": grouping.name(group),
            "colour": grouping.colour(group),
            "size": f"{counted(size, 'patient')} ({size / len(study.labels):.0%})",
            "facts": [fact for fact in facts if fact.group == group],
        }
        for group, size in zip(grouping.numbers, grouping.sizes, strict=True)
        if study.k > 1
    ]


def _methods(study: Study, sections: Sequence[Section]) -> list[str]:
    """Paragraphs, each of as many sections' sentences as make it worth one."""
    paragraphs = [" ".join(preparation_sentences(study))]
    for text in (" ".join(section.methods) for section in sections if section.methods):
        if len(paragraphs[-1]) < _PARAGRAPH:
            paragraphs[-1] += f" {text}"
        else:
            paragraphs.append(text)
    return [*paragraphs, software_sentence(study)]


def _privacy(study: Study, sections: Sequence[Section]) -> str:
    """What a reader should know before sending the page on."""
    blocks = [block for part in sections for block in part.blocks if _is_patient_level(block)]
    if not blocks:
        return (
            "This page names no patient and shows no single patient's measurements. It holds "
            "summaries of groups, among them any survival curves, whose steps are patients' times."
        )
    figures = sum(isinstance(block, Figure) for block in blocks)
    drawn = f", and {counted(figures, 'figure')} with patients' values, unnamed" if figures else ""
    return (
        f"This page holds patient-level data: the identifiers of {len(study.labels):,} patients "
        f"with their {study.grouping.noun} and the other columns of the table of patients{drawn}. "
        "For a page without them, run regfuse report on the study with --without-patients."
    )
