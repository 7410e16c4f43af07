"""What the page's look-up knows of every molecule, packed for web/atlas.js."""

from base64 import b64encode
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from isal import igzip
from numpy.typing import ArrayLike

from ...study.cohort import View
from ...study.groups.differential import Characterization
from ...study.groups.drivers import KeyRegulators
from ...study.molecules.atlas import Atlas
from ...study.molecules.features import MATCH_COLUMNS, MIN_GROUP, NORMAL, name_features
from ...study.results import Study
from ..drawing.style import group_colour

# Numbers travel as whole hundredths.
_SCALE, _NO_VALUE = 100, -(2**31)
_CLAIM = ["source", "evidence", "sign"]
_CELLS_AT_ONCE = 200_000
_NO_FEATURES = pd.DataFrame(columns=[*MATCH_COLUMNS, "molecule"])


def lookup_data(study: Study) -> dict[str, Any]:
    """Names, edges and each group's levels. No single patient's value can be read from it."""
    atlas, grouping, views = study.get(Atlas), study.grouping, study.cohort.views
    molecules, features = _molecules(study, atlas)
    groups = [*grouping.numbers, *[NORMAL] * any(v.normals is not None for v in views.values())]
    kinds = pd.Categorical(molecules["kind"])
    return {
        "scale": _SCALE,
        "noun": grouping.noun.capitalize(),
        "groups": [_group(study, number) for number in groups],
        "names": _lines(molecules["name"]),
        "synonyms": _lines(molecules["synonyms"]),
        "kinds": kinds.categories.tolist(),
        "kindOf": _whole(kinds.codes),
        "views": [_view(study, name, features[name], groups) for name in views],
        "scores": _scores(study, molecules, groups),
        **_network(atlas),
    }


def _group(study: Study, number: int) -> dict[str, Any]:
    name = study.grouping.name(number) if number else "Normals"
    short = name if len(name) <= 7 or not number else str(number)
    colour = group_colour(study.grouping, number)
    return {"name": name, "short": short, "colour": colour, "normal": number == NORMAL}


def _molecules(study: Study, atlas: Atlas | None) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """The molecules, and by view each `feature` with its `molecule`.

    A transcript that the atlas lacks becomes a further molecule. Of a molecule's features, the most
    abundant comes first.
    """
    molecules = (
        atlas.molecules if atlas else pd.DataFrame(columns=["id", "name", "kind", "synonyms"])
    )
    features = {}
    for name, view in study.cohort.views.items():
        known = atlas.features.query("view == @name") if atlas else _NO_FEATURES
        rows = known[["feature", "molecule"]]
        if view.assay.is_expression:
            added = name_features(name, view, _NO_FEATURES).drop(index=pd.Index(rows["feature"]))
            numbers = len(molecules) + np.arange(len(added))
            rows = pd.concat([rows, pd.DataFrame({"feature": added.index, "molecule": numbers})])
            molecules = pd.concat([molecules, added.assign(synonyms="")], ignore_index=True)
            # A molecule also answers to the name that the user's file has for it.
            synonyms, names = molecules["synonyms"].tolist(), molecules["name"].tolist()
            for feature, row in rows.to_numpy().tolist():
                synonyms[row] += f"|{feature}" * (feature != names[row])
            molecules = molecules.assign(synonyms=synonyms)
        rivals = rows["feature"][rows["molecule"].duplicated(keep=False)].unique()
        means = view.values[rivals].mean().reindex(rows["feature"]).to_numpy(float)
        features[name] = rows.iloc[np.argsort(-means, kind="stable")]
    return molecules, features


def _view(study: Study, name: str, features: pd.DataFrame, groups: list[int]) -> dict[str, Any]:
    view, changes = study.cohort.views[name], study.get(Characterization)
    sizes, levels = _levels(view, study.grouping.labels, groups)
    columns = view.values.columns.get_indexer(pd.Index(features["feature"]))
    title, is_expression, scale = view.assay.title, view.assay.is_expression, view.preparation.scale
    in_log2 = is_expression and scale != "zscore"
    data = {
        "heading": f"Level of {title}" if is_expression else title.capitalize(),
        "unit": "Mean, log2" if in_log2 else "Mean",
        "change": "log2 fold" if in_log2 else "Change",
        "isExpression": is_expression,
        "isShare": scale == "binary",
        "sizes": sizes,
        "features": _lines(features["feature"]),
        "molecule": _whole(features["molecule"]),
        **{key: _hundredths(values[:, columns]) for key, values in levels.items()},
    }
    if changes and name in changes.views:
        tests = changes.tests(name)
        data |= _by_group(tests, "feature", features["feature"], groups, "log2fc", "log10fdr")
        others = f"the other {study.grouping.noun}s"
        reference = study.grouping.name(changes.versus) if changes.versus else others
        data["against"] = "normals" if changes.views[name].against == "normals" else reference
    return data


def _by_group(
    table: pd.DataFrame, key: str, keys: pd.Series, groups: list[int], *columns: str
) -> dict[str, Any]:
    """Columns of a table of tests, with a row for each group and key, as groups x keys."""
    table = table.assign(log10fdr=np.log10(table["fdr"].clip(1e-300)))
    codes, distinct = pd.factorize(keys)
    places = pd.Index(groups).get_indexer(pd.Index(table["subtype"]))
    rows = pd.Index(distinct).get_indexer(pd.Index(table[key]))
    # The last column takes the rows of any other key.
    values = np.full((len(columns), len(groups), len(distinct) + 1), np.nan)
    values[:, places, rows] = table[list(columns)].to_numpy(float).T
    return {name: _hundredths(part[:, codes]) for name, part in zip(columns, values, strict=True)}


def _levels(
    view: View, labels: pd.Series, groups: list[int]
) -> tuple[list[int], dict[str, np.ndarray]]:
    """Each group's size, and groups x features of `mean`, `sd` and `z`, of the known values.

    A group with under MIN_GROUP of them has none, and no part in the mean behind z, which would
    give them away.
    """
    members = np.equal.outer(groups, labels.loc[view.values.index].to_numpy())
    sizes, sums = members.sum(axis=1), _sums(members, view.values.to_numpy())
    if view.normals is not None:
        sizes[-1] = len(view.normals)
        sums[:, -1:] = _sums(np.ones((1, sizes[-1])), view.normals.to_numpy())
    sums *= sums[0] >= MIN_GROUP
    (mean, sd), (centre, spread) = map(
        _moments, (sums, sums[:, np.not_equal(groups, NORMAL)].sum(1))
    )
    z = (mean - centre) / np.where(spread > 1e-6, spread, np.nan)
    return sizes.tolist(), {"mean": mean, "sd": sd, "z": z}


def _sums(members: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Groups x features of the count of known values, their sum, and their sum of squares."""
    members, sums = members.astype(float), []
    for block in np.array_split(values, values.size // _CELLS_AT_ONCE + 1, axis=1):
        counts = np.outer(members.sum(axis=1), np.ones(block.shape[1]))
        if (missing := np.isnan(block := block.astype(float, copy=False))).any():
            block, counts = np.where(missing, 0, block), counts - members @ missing
        sums.append([counts, members @ block, members @ block**2])
    return np.concatenate(sums, axis=2)


def _moments(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    count, total, squares = np.where(sums[0] > 0, sums, np.nan)
    return total / count, np.sqrt(np.maximum(squares - total**2 / count, 0) / (count - 1))


def _scores(study: Study, molecules: pd.DataFrame, groups: list[int]) -> dict[str, Any]:
    """Each scored regulator's results, laid out like a view."""
    if (regulators := study.get(KeyRegulators)) is None:
        return {"molecule": _whole([])}
    table = regulators.key_regulators.assign(up=lambda rows: rows["activity"] == "up")
    ids = molecules["id"][molecules["id"].isin(table["id"])]
    columns = _by_group(table, "id", ids, groups, "up", "score", "rank", "log10fdr", "key")
    return {"molecule": _whole(ids.index), **columns}


def _network(atlas: Atlas | None) -> dict[str, Any]:
    if atlas is None:
        edges = dict.fromkeys(("regulator", "target", "claim", "papers", "pmids"), _whole([]))
        note = "This study holds no network. regfuse characterize adds the store's."
        return {"edges": edges, "claims": [], "citations": [], "note": note}
    parts = [pd.Categorical(atlas.edges[column]) for column in _CLAIM]
    levels = [part.categories.tolist() for part in parts]
    claim = np.ravel_multi_index([part.codes for part in parts], [len(n) or 1 for n in levels])
    edges = {column: _whole(atlas.edges[column]) for column in ("regulator", "target", "papers")}
    note = (
        "z is a group's mean in standard deviations from that of all patients. The edges are those "
        "that the study used, with at least one end measured; the databases pool many tissues."
    )
    if atlas.left_out:
        note += (
            f" The {atlas.left_out:,} least supported are left out; regfuse targets and regfuse "
            "regulators list all."
        )
    return {
        "edges": edges | {"claim": _whole(claim), "pmids": _whole(atlas.papers["pmid"])},
        "claims": [dict(zip(_CLAIM, row, strict=True)) for row in product(*levels)],
        "citations": list(atlas.citations.items()),
        "note": note,
    }


def _hundredths(values: ArrayLike) -> dict[str, str]:
    scaled = np.round(np.asarray(values, float) * _SCALE).clip(_NO_VALUE + 1, -_NO_VALUE - 1)
    return _whole(np.nan_to_num(scaled, nan=_NO_VALUE))


def _whole(numbers: ArrayLike) -> dict[str, str]:
    """All first bytes, then all second bytes and so on, which compresses far better."""
    numbers = np.asarray(numbers).astype(np.int32).ravel()
    planes = b"".join((numbers >> shift).astype(np.uint8).data for shift in (0, 8, 16, 24))
    return {"planes": _packed(planes)}


def _lines(texts: pd.Series) -> dict[str, str]:
    if (lines := "\n".join(texts.tolist())).count("\n") >= len(texts):
        lines = "\n".join(texts.str.replace("\n", " "))
    return {"lines": _packed(lines.encode())}


def _packed(content: bytes) -> str:
    return b64encode(igzip.compress(content, 2, mtime=0)).decode()
