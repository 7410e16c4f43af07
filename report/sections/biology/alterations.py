"""Mutations, copy number, methylation and protein by group, and their leads to regulators."""

from functools import partial

import pandas as pd

from ....study.alterations.causes import LEAST_SHARE, Causes
from ....study.alterations.enrichment import Alterations, burden_of
from ....study.alterations.links import Links
from ....study.results import Study
from ...blocks import Block, Fact, Figure, Heading, Section, Table
from ...figures.oncoprint import event_name, oncoprint_figure, oncoprint_rows
from ...words import counted, listing, p_value, some

_MOST_ROWS, _ON_A_CARD = 1000, 2
# The summary names a link only if few regulators lie as near.
_NEAR = 0.1
_ARROWS = {"--": "—", "->": "→", "-|": "⊣"}
_P_VALUES = dict.fromkeys(("p", "Fisher p", "FDR"), p_value)
_LEADS = "These are leads from associations in one cohort, not evidence of cause."


def sections(study: Study) -> list[Section]:
    if (alterations := study.get(Alterations)) is None:
        return []
    noun, finding = study.grouping.noun, _finding(study, alterations)
    blocks: list[Block] = [finding]
    if len(oncoprint_rows(alterations)):
        caption = (
            f"The events that set a {noun} apart or, if few do, the commonest, with a column for "
            f"each patient. On the right is the percentage of each {noun} with the event, in bold "
            "where it is enriched. A stretch of copy number is drawn at its strongest gene."
        )
        draw = partial(oncoprint_figure, study)
        blocks.append(Figure("oncoprint", caption, draw, patient_level=True))
    titles: dict[str, list[str]] = {}
    for view in dict.fromkeys([*alterations.enriched["view"], *alterations.patients]):
        blocks += _view(study, alterations, view)
        titles.setdefault(_test(study, view), []).append(study.cohort.views[view].assay.title)
    methods = [
        f"Each {noun}'s {listing(views)} data were compared with the other patients' by {test}, "
        f"with Benjamini-Hochberg adjustment over all {noun}s."
        for test, views in titles.items()
    ]
    links, causes = study.get(Links), study.get(Causes)
    leads = [links and _links(study, links), causes and _causes(study, causes)]
    for more, method in filter(None, leads):
        blocks, methods = blocks + more, [*methods, method]
    facts = _facts(alterations.enriched)
    return [Section("Alterations", blocks, [finding], methods=methods, facts=facts)]


def _finding(study: Study, alterations: Alterations) -> str:
    noun = study.grouping.noun
    names = list(dict.fromkeys(event_name(row) for _, row in alterations.enriched.iterrows()))
    if not names:
        titles = listing(study.cohort.views[view].assay.title for view in alterations.patients)
        count = len(alterations.significant.drop_duplicates(["view", "feature"]))
        return f"In the {titles} data, {counted(count, 'feature')} set a {noun} apart."
    finding = f"Enriched in a {noun} (FDR under 0.05): {some(names, 3)}."
    if (links := study.get(Links)) and (lead := links.alteration_links.iloc[0])["reach"] < _NEAR:
        change = "higher" if lead["t"] > 0 else "lower"
        finding += (
            f" As a lead, {event_name(lead)} goes with {change} activity of {lead['regulator']} "
            f"({_drawn(lead['path'])})."
        )
    return finding


def _drawn(path: str) -> str:
    return " ".join(_ARROWS.get(word, word) for word in path.split(" "))


def _facts(enriched: pd.DataFrame) -> list[Fact]:
    facts = []
    for group, rows in enriched.groupby("subtype"):
        shown = rows.groupby("view").head(_ON_A_CARD).head(_ON_A_CARD + 1)
        text = ", ".join(f"{event_name(row)} {row['inside']:.0%}" for _, row in shown.iterrows())
        facts.append(Fact(int(str(group)), "Alterations", text, molecules=True))
    return facts


def _view(study: Study, alterations: Alterations, name: str) -> list[Block]:
    view, grouping = study.cohort.views[name], study.grouping
    hits = alterations.significant.query("view == @name").sort_values("p", kind="stable")
    has_events = bool((hits["event"] != "").any())
    role = f"They had no part in making the {grouping.noun}s."
    if view.clustered:
        role = f"The {grouping.noun}s were found from them too, so these p-values are too small."
    text = (
        f"{alterations.patients[name]:,} of {len(grouping.labels):,} patients have these data. "
        f"{role} {view.keep.sum():,} {view.assay.noun} were tested, "
        f"which gave {counted(len(hits), 'finding')} with an FDR under 0.05."
    )
    if (burden := burden_of(view)) is not None:
        medians = (burden * len(view.keep)).groupby(grouping.labels).median()
        by_group = "; ".join(
            f"{median:,.0f} in {grouping.name(n)}" for n, median in medians.items()
        )
        text += f" The median number of altered genes is {by_group}."
    blocks: list[Block] = [
        Heading(view.assay.title[0].upper() + view.assay.title[1:] + " data"),
        text,
    ]
    if hits.empty:
        return blocks
    hits = hits.groupby("subtype").head(_MOST_ROWS // grouping.k + 1)
    rows = {grouping.noun.capitalize(): grouping.named(hits["subtype"]), "Name": hits["name"]}
    caption = f"Each {grouping.noun} against the other patients; alterations.tsv has every row."
    if has_events:
        if (hits["genes"] != "").any():
            rows |= {"Event": hits["event"], "Location": hits["location"]}
            rows["Genes"] = hits["genes"].str.count(r"\|") + 1
            caption += " A stretch is named after its strongest gene, which need not be its driver."
        rows |= {
            "Here": (hits["effect"] > 0).map({True: "enriched", False: "depleted"}),
            "Inside (%)": 100 * hits["inside"],
            "Outside (%)": 100 * hits["outside"],
            "Fisher p": hits["fisher_p"],
        }
        caption += " p and FDR allow for burden, and Fisher's p does not." * (burden is not None)
    else:
        rows |= {"Mean inside": hits["inside"], "Mean outside": hits["outside"]}
    table = pd.DataFrame(rows | {"p": hits["p"], "FDR": hits["fdr"]})
    table = table.loc[:, (table != "").any()]
    formats = _P_VALUES | dict.fromkeys(("Inside (%)", "Outside (%)"), "{:.0f}".format)
    options = {"formats": formats, "molecules": ["Name"], "shown": 10}
    return [*blocks, Table(f"alterations_{name}", caption, table, **options)]


def _test(study: Study, name: str) -> str:
    view = study.cohort.views[name]
    return view.assay.test_name + " within strata of burden" * (burden_of(view) is not None)


def _links(study: Study, links: Links) -> tuple[list[Block], str]:
    table, noun = links.alteration_links, study.grouping.noun
    rows = {
        "Alteration": [event_name(row) for _, row in table.iterrows()],
        "Regulator": table["regulator"],
        "Activity": table["direction"],
        "FDR": table["fdr"],
        "Path": table["steps"].isna().map({True: "no path; ", False: ""})
        + table["path"].map(_drawn),
        "As near (%)": 100 * table["reach"],
        "Sources": table["sources"].str.replace("|", ", ").str.replace(";", "; "),
    }
    caption = (
        "Alterations and the regulators that go with them. "
        "A path runs from the altered gene to the regulator, and on to its most telling target: "
        "— binds, → regulates, ⊣ represses. As near is the share of all regulators that are no "
        "further from the gene, so a path tells little where it is high. alteration_links.tsv has "
        "each edge's publications."
    )
    formats = _P_VALUES | {"As near (%)": "{:.1f}".format}
    blocks = [
        Heading("From alteration to regulator"),
        f"The regulators whose activity differs between patients with and without an enriched "
        f"alteration, within the same {noun}. Targets that the alteration itself hits do not "
        f"count. {_LEADS}",
        Table(
            "alteration_links",
            caption,
            pd.DataFrame(rows),
            formats=formats,
            molecules=["Regulator", "Path"],
            shown=10,
        ),
    ]
    return blocks, (
        f"Regulators' activities were regressed on each enriched alteration, given the {noun} and "
        "the burden, and joined to it by the graph's shortest path of at most two edges."
    )


def _causes(study: Study, causes: Causes) -> tuple[list[Block], str]:
    table, grouping = causes.regulator_causes, study.grouping
    titles = {view.assay.name: view.assay.title for view in study.cohort.views.values()}
    assays = " or ".join(titles[name] for name in table["assay"].unique())
    explained = table.loc[table["explains"], "regulator"].unique().tolist()
    rows = {
        grouping.noun.capitalize(): grouping.named(table["subtype"]),
        "Regulator": table["regulator"],
        "Data": table["assay"].map(titles),
        "Expression (log2 fold)": table["log2fc"],
        "Difference in the data": table["effect"],
        "Share explained (%)": 100 * table["share"],
        "FDR": table["fdr"],
        "Explains": table["explains"].map({True: "yes", False: "no"}),
    }
    text = (
        f"Of {counted(table['regulator'].nunique(), 'key regulator')} with these data, "
        f"{some(explained, 8) or 'none'} may owe at least {LEAST_SHARE:.0%} of a change in "
        f"expression to the gene's own {assays}. {_LEADS}"
    )
    caption = (
        f"Each key regulator's change beside that of its {assays}. The share is the part that "
        f"follows from the latter, at the slope that holds within {grouping.noun}s."
    )
    formats = _P_VALUES | {"Share explained (%)": "{:.0f}".format}
    options = {"formats": formats, "molecules": ["Regulator"], "shown": 8}
    blocks = [
        Heading(f"Regulators' own {assays}"),
        text,
        Table("regulator_causes", caption, pd.DataFrame(rows), **options),
    ]
    return blocks, (
        f"The share of a key regulator's change that its own {assays} explains was estimated by "
        "the product of coefficients, and tested by joint significance."
    )
