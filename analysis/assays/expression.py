"""Expression: of genes, of miRNAs, and of features without published cut-offs."""

from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar, Self

from numpy.typing import NDArray

from ..arrays import Floats
from ..omics.preparation import (
    CutOffs,
    Preparation,
    filter_features,
    plan_preparation,
    to_log_scale,
)
from ..omics.scales import detect_scale
from .assay import Assay, Scale


class Expression(Assay):
    """Levels of transcripts, analysed on the log scale.

    `cut_offs` holds, by platform, the share of features with the lowest mean to drop and the lowest
    standard deviation to keep. Those below are from Xu et al. 2016, PLoS ONE 11: e0152792.
    """

    is_expression = True
    other_names = r"\w*(rna|expr)\w*"
    cut_offs: ClassVar[CutOffs] = {}
    scales: ClassVar[Mapping[str, Scale]] = {
        "counts": Scale(
            "raw counts", "were scaled to counts per million and transformed as log2(x + 1)"
        ),
        "linear": Scale("linear values", "were transformed as log2(x + 1)"),
        "log": Scale("log values", "were used on the log scale as supplied"),
        "ln": Scale("natural logs", "were converted from natural logarithms to base 2"),
        "log10": Scale("log10 values", "were converted from logarithms of base 10 to base 2"),
        "ct": Scale("Ct values", "were Ct values, subtracted from 40"),
        "zscore": Scale("z-scores", "were z-scores, clipped at {clip:g} either way"),
    }

    def titled(self, view: str) -> Self:
        return replace(self, title=view, noun=f"{view} features")

    def plan(
        self,
        values: Floats,
        *,
        scale: str | None = None,
        platform: str | None = None,
        filter: bool = True,
    ) -> Preparation:
        stated, scale = bool(scale), self.checked_scale(scale or self.detect_scale(values))
        return plan_preparation(
            values, self.cut_offs, scale, stated=stated, platform=platform, filter=filter
        )

    def treatment(self, preparation: Preparation) -> str:
        text = super().treatment(preparation)
        if preparation.factor != 1:
            text = f"were multiplied by {preparation.factor:g} and {text.removeprefix('were ')}"
        text = text if preparation.pseudocount else text.replace("x + 1", "x")
        return text + ", then normalised by each sample's trimmed mean" * preparation.levelled

    def detect_scale(self, values: Floats) -> str:
        return detect_scale(values, of_rna=self.molecule is not None)

    def transform(self, values: Floats, preparation: Preparation) -> None:
        to_log_scale(values, preparation)

    def filter(self, values: Floats, preparation: Preparation, *, empty: int = 0) -> NDArray:
        """`empty` features, dropped earlier for their gaps, count among the lowest means."""
        return filter_features(values, preparation, empty=empty)


class GeneExpression(Expression):
    """Levels of mRNAs."""

    molecule = "mRNA"
    cut_offs: ClassVar[CutOffs] = {"sequencing": (0.25, 0.5), "microarray": (0.0, 0.6)}


class MirnaExpression(Expression):
    """Levels of miRNAs."""

    molecule = "miRNA"
    cut_offs: ClassVar[CutOffs] = {"sequencing": (0.60, 0.5), "microarray": (0.0, 0.2)}


MRNA = GeneExpression("mrna", "mRNA", "genes")
MIRNA = MirnaExpression("mirna", "miRNA", "miRNAs")
EXPRESSION = Expression("expression", "expression", "features")
ASSAYS = (MRNA, MIRNA, EXPRESSION)
