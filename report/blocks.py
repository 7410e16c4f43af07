"""What a part of the report is made of. All text is plain, and is escaped where it is shown."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    import matplotlib.figure


@dataclass(frozen=True)
class Figure:
    """A picture, saved as figures/NAME.svg.

    Attributes
    ----------
    draw
        Such as `partial(survival_figure, study)`. It may run in another process.
    patient_level
        Whether it shows single patients' values, and so is left out of a page without them.
    """

    name: str
    caption: str
    draw: Callable[[], "matplotlib.figure.Figure"]
    _: KW_ONLY
    patient_level: bool = False


@dataclass(frozen=True)
class Table:
    """Rows that the reader can sort, filter and save as NAME.tsv.

    Attributes
    ----------
    rows
        Under readable column names that give the units. Numbers stay numbers.
    formats
        How to show the values of a column, such as `{"FDR": p_value}`. The download is exact.
    molecules
        The columns in which each name of a molecule leads to its look-up.
    papers
        The columns in which each number leads to that paper on PubMed.
    shown
        How many rows show, on screen and in print, until the reader asks for the rest.
    patient_level
        Whether it names patients, and so is left out of a page without patient data.
    """

    name: str
    caption: str
    rows: pd.DataFrame
    _: KW_ONLY
    formats: Mapping[str, Callable[[Any], str]] = field(default_factory=dict)
    molecules: Sequence[str] = ()
    papers: Sequence[str] = ()
    shown: int = 15
    patient_level: bool = False

    @property
    def visible(self) -> int:
        """`shown`, or all rows where that would hide only a few."""
        return self.shown if len(self.rows) > 1.35 * self.shown else len(self.rows)


@dataclass(frozen=True)
class Heading:
    """A title within a section."""

    text: str


Block = str | Heading | Figure | Table


@dataclass(frozen=True)
class Fact:
    """A line on one group's card, such as `Fact(4, "Traits", "93% Basal, ER-negative")`.

    Attributes
    ----------
    molecules
        Whether each name of a molecule in the text leads to its look-up.
    is_headline
        Whether it says what the group is, and so stands under the group's name.
    """

    group: int
    topic: str
    text: str
    _: KW_ONLY
    molecules: bool = False
    is_headline: bool = False


@dataclass(frozen=True)
class Section:
    """One topic. Without blocks it only adds its sentences and facts to the report.

    Attributes
    ----------
    blocks
        Paragraphs, headings, figures and tables, in order.
    findings
        Sentences for "What was found", about all groups together.
    trust
        Sentences for "How far to trust it".
    methods
        Sentences for the methods paragraph, in the past tense.
    facts
        What there is to say of each group by itself.
    """

    title: str
    blocks: Sequence[Block] = ()
    findings: Sequence[str] = ()
    trust: Sequence[str] = ()
    methods: Sequence[str] = ()
    facts: Sequence[Fact] = ()


def joined(title: str, parts: Sequence[Section | None]) -> Section:
    """One section of several, each of which keeps its title as a heading."""
    present = [part for part in parts if part]
    return Section(
        title,
        [block for part in present if part.blocks for block in (Heading(part.title), *part.blocks)],
        [sentence for part in present for sentence in part.findings],
        [sentence for part in present for sentence in part.trust],
        [sentence for part in present for sentence in part.methods],
        [fact for part in present for fact in part.facts],
    )
