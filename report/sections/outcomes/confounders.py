"""Purity, columns that the groups only restate, and the removal of batches."""

import pandas as pd

from ....study.confounders.batches import BatchRemoval
from ....study.confounders.restatement import ESTIMATED_PURITY, Confounders
from ....study.results import Study
from ...blocks import Section
from ...words import counted

_MOST_RESTATED, _LITTLE = 2, 0.1


def sections(study: Study) -> list[Section]:
    trust, methods, noun = [], [], study.grouping.noun
    if confounders := study.get(Confounders):
        table = confounders.confounders
        restated = table[table["restates"]].head(_MOST_RESTATED)
        trust += [
            f"The {noun}s only restate {_name(row)}: it alone gives the {noun} of "
            f"{row['guessed']:.0%} of patients, where always guessing the largest gives "
            f"{row['chance']:.0%}."
            for _, row in restated.iterrows()
        ]
        if not restated["purity"].any():
            trust += [_purity(row, noun) for _, row in table[table["purity"]].head(1).iterrows()]
    if removal := study.get(BatchRemoval):
        patients = counted(removal.left_out, "patient")
        left_out = f"; {patients} without a shared batch stayed as measured" * (
            removal.left_out > 0
        )
        methods.append(
            f"The effects of the {removal.batches} batches of {removal.column} were removed from "
            f"the tumours' expression by ComBat (Johnson et al. 2007){left_out}."
        )
        if removal.normals:
            trust.append("The normal samples have no known batch, so they were not compared.")
    return [Section("Confounders", trust=trust, methods=methods)] if trust or methods else []


def _name(row: pd.Series) -> str:
    if row["column"] == ESTIMATED_PURITY:
        return f"tumour purity, as judged by {ESTIMATED_PURITY}"
    return f"tumour purity ({row['column']})" if row["purity"] else f"the column {row['column']}"


def _purity(row: pd.Series, noun: str) -> str:
    share = f"{row['variance']:.0%} of its variance lies between them"
    if row["follows"]:
        return (
            f"The {noun}s partly follow {_name(row)}: {share}, so some markers may come from "
            "cells that are not tumour."
        )
    verdict = "owe little to" if row["variance"] < _LITTLE else "do not mainly follow"
    return f"The {noun}s {verdict} {_name(row)}: {share}."
