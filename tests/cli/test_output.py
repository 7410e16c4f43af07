"""What the commands print of a study, and all that the demo shows."""

import re

from regfuse.cli.output import print_study
from regfuse.study import read_study


def test_each_subtype_is_printed_with_its_planted_regulators(demo_folder, capsys):
    print_study(read_study(demo_folder), demo_folder)
    lines = re.findall(r"^Subtype \d: (.*?) more active", capsys.readouterr().out, re.MULTILINE)
    planted = [{f"SIMTF{3 * subtype + n}" for n in (1, 2, 3)} for subtype in range(3)]
    assert [set(re.findall(r"SIMTF\d+", line)) for line in lines] == planted


def test_the_demo_validates_its_subtypes_and_fits_a_risk_score(demo_folder):
    validation, risk = (read_study(demo_folder / name) for name in ("validation", "risk"))
    assert validation.tables["replication"]["replicated"].all()
    assert len(risk.tables["coefficients"]) == 20
    assert validation.summary["simulated"] and risk.summary["simulated"]
