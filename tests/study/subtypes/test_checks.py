"""What is said of subtypes that resampling does not find again."""

import numpy as np
import pandas as pd

from regfuse.study.grouping import Grouping
from regfuse.study.subtypes.checks import measure_stability


def test_a_subtype_that_is_swallowed_whole_has_its_confidence_qualified():
    labels = np.repeat([1, 2], [30, 10])
    rerun = np.repeat([1, 2], [20, 20])
    grouping = Grouping(pd.Series(labels))
    stability = measure_stability(grouping, np.array([rerun] * 5))
    assert stability.confidence[labels == 2].min() == 1
    assert stability.readings == ["uncertain", "dissolves"]
    assert "Subtype 2 dissolves under resampling. A high confidence" in stability.caution(grouping)
