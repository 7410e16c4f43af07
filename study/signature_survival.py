"""Which miRNAs of a signature predict survival, in all patients and within strata."""

from collections.abc import Mapping, Sequence

import pandas as pd

from ..analysis.cox import COX_COLUMNS, stepwise_cox
from ..loaders.errors import InputError
from .cohort import Cohort
from .outcomes import clinical_column

ALL_PATIENTS = "All patients"
MIN_EVENTS, MAX_STRATA = 5, 12


def strata_of(cohort: Cohort, columns: Sequence[str]) -> dict[str, pd.Index]:
    """The patients with survival: all of them, and those with each value of each column."""
    followed = cohort.clinical.dropna(subset=["time", "event"])
    if followed.empty:
        if columns:
            raise InputError("--strata needs survival: give --clinical with a time and an event.")
        return {}
    strata = {ALL_PATIENTS: followed.index}
    for column in (clinical_column(cohort, name) for name in columns):
        values = followed[column]
        if not 1 <= values.nunique() <= MAX_STRATA:
            raise InputError(
                f"--strata {column} has {values.nunique()} values among the patients with "
                f"survival; 1 to {MAX_STRATA} are allowed. Group them in the clinical table."
            )
        for value, own in values.groupby(values, observed=True):
            level = f"{value:g}" if isinstance(value, float) else value
            strata[f"{column} = {level}"] = own.index
    return strata


def stepwise_tables(
    values: pd.DataFrame, clinical: pd.DataFrame, strata: Mapping[str, pd.Index]
) -> dict[str, pd.DataFrame]:
    """Stepwise Cox on the signature's log-scale values (patients x miRNAs) in each stratum.

    Returns
    -------
    signature_cox : `stratum` and COX_COLUMNS for each selected miRNA.
    signature_strata : ``stratum patients events modelled selected note``, where the note says why
        a stratum was not modelled, or a miRNA could not be tried in it.
    """
    terms, rows = [], []
    for stratum, patients in strata.items():
        time, event = clinical.loc[patients, "time"], clinical.loc[patients, "event"]
        selected, note = [], f"Not modelled: fewer than {MIN_EVENTS} events."
        if modelled := event.sum() >= MIN_EVENTS:
            selection = stepwise_cox(time, event, values.loc[patients])
            selected = [(stratum, *row) for row in selection.model.itertuples(index=False)]
            note = " ".join(
                f"{name} was not tried. {why}" for name, why in selection.skipped.items()
            )
        terms += selected
        rows.append((stratum, len(patients), int(event.sum()), modelled, len(selected), note))
    return {
        "signature_cox": pd.DataFrame(terms, columns=["stratum", *COX_COLUMNS]),
        "signature_strata": pd.DataFrame(
            rows, columns=["stratum", "patients", "events", "modelled", "selected", "note"]
        ),
    }
