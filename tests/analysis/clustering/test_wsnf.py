"""Each step of WSNF against a slow, obvious version or another library."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag
from scipy.spatial.distance import cdist
from scipy.stats import median_abs_deviation, norm
from sklearn.metrics import adjusted_rand_score

from regfuse import analysis
from regfuse.analysis import AnalysisError, adjusted_rand, wsnf
from regfuse.analysis.clustering.spectral import spectrum

seeds = st.integers(0, 10_000)


def planted(seed, patients=60, k=3, signal=1.0):
    rng = np.random.default_rng(seed)
    groups = rng.permutation(np.arange(patients) % k)
    views = [
        rng.normal(size=(patients, width)) + signal * rng.normal(size=(k, width))[groups]
        for width in (80, 25)
    ]
    return views, [rng.random(view.shape[1]) for view in views], groups


def slow_affinity(distances, neighbours):
    near = np.sort(distances, axis=1)[:, 1 : neighbours + 1].mean(axis=1)
    return norm.pdf(distances, scale=0.5 * (near[:, None] + near + distances) / 3)


def slow_fusion(affinities, neighbours, iterations):
    def normalised(matrix):
        off = matrix - np.diag(np.diag(matrix))
        scaled = off / (2 * off.sum(axis=1, keepdims=True)) + np.eye(len(off)) / 2
        return (scaled + scaled.T) / 2

    states = [normalised(each) for each in affinities]
    kernels = [np.where(p >= np.sort(p, axis=1)[:, [-neighbours]], p, 0) for p in states]
    kernels = [kernel / kernel.sum(axis=1, keepdims=True) for kernel in kernels]
    for _ in range(iterations):
        states = [
            normalised(kernel @ np.mean(states[:v] + states[v + 1 :], axis=0) @ kernel.T)
            for v, kernel in enumerate(kernels)
        ]
    return normalised(np.mean(states, axis=0))


@given(seeds, st.integers(1, 60), st.floats(0, 0.3))
def test_pagerank_equals_networkx_on_the_reversed_graph(seed, n, density):
    graph = nx.gnp_random_graph(n, density, seed=seed, directed=True)
    restart = np.random.default_rng(seed).random(n)
    for start in (None, restart):
        weights = None if start is None else dict(enumerate(start))
        expected = nx.pagerank(graph.reverse(), personalization=weights, tol=1e-15, max_iter=1000)
        ranks = analysis.pagerank(nx.to_scipy_sparse_array(graph), restart=start)
        np.testing.assert_allclose(ranks, [expected[node] for node in range(n)], rtol=1e-9)


@given(seeds, st.integers(1, 90), st.sampled_from([1, 7, 2049, 5000]), st.sampled_from("CF"))
def test_mad_and_distances_equal_scipy(seed, patients, features, order):
    rng = np.random.default_rng(seed)
    values = np.asarray(1000 + rng.normal(size=(patients, features)).round(1), order=order)
    weights, before = rng.random(features), values.copy()
    np.testing.assert_allclose(analysis.mad(values), median_abs_deviation(values), atol=1e-12)
    expected = cdist(values, values, "sqeuclidean", w=weights)
    np.testing.assert_allclose(analysis.squared_distances(values, weights), expected, atol=1e-9)
    assert (values == before).all()


@given(seeds, st.sampled_from([25, 32, 70, 470]), st.integers(2, 4), st.integers(2, 23))
def test_fusion_equals_dense_products(seed, patients, views, neighbours):
    points = np.random.default_rng(seed).normal(size=(views, patients, 6))
    distances = [cdist(view, view) for view in points]
    affinities = [analysis.affinity(each, neighbours=neighbours) for each in distances]
    expected = [slow_affinity(each, neighbours) for each in distances]
    fused = analysis.fuse(affinities, neighbours=neighbours, iterations=3)
    np.testing.assert_allclose(affinities, expected, rtol=1e-12)
    np.testing.assert_allclose(fused, slow_fusion(expected, neighbours, 3), rtol=1e-9)
    assert (fused == fused.T).all()


def test_lanczos_finds_every_one_of_several_equal_eigenvalues():
    rng = np.random.default_rng(0)
    blocks = [rng.random((size, size)) for size in (120, 90, 70, 50, 30)]
    similarity = block_diag(*(block + block.T for block in blocks))
    np.testing.assert_allclose(spectrum(similarity, 5)[0], 1)
    expected = np.repeat([1, 2, 3, 4, 5], [120, 90, 70, 50, 30])
    assert (analysis.spectral_labels(similarity, 5) == expected).all()


@given(seeds, st.sampled_from([45, 240]), st.integers(2, 5), st.sampled_from([0.0, 0.3, 1.0]))
def test_order_of_patients_and_features_changes_no_label(seed, patients, k, signal):
    views, ranks, _ = planted(seed, patients, signal=signal)
    rng = np.random.default_rng(seed + 1)
    rows, columns = rng.permutation(patients), [rng.permutation(len(rank)) for rank in ranks]
    shuffled = wsnf(
        [view[rows][:, order] for view, order in zip(views, columns, strict=True)],
        [rank[order] for rank, order in zip(ranks, columns, strict=True)],
        k=k,
    )
    assert (shuffled.labels == wsnf(views, ranks, k=k).labels[rows]).all()
    assert (np.diff(np.bincount(shuffled.labels)[1:]) <= 0).all()


@pytest.mark.parametrize(("k", "count"), [(2, 2), (4, 2), (3, 1)])
def test_the_eigengap_finds_planted_subtypes(k, count):
    views, ranks, groups = planted(k, patients=120, k=k)
    result = wsnf(views[:count], ranks[:count])
    assert result.k == k
    assert adjusted_rand(result.labels, groups) == 1


def test_dataframes_and_ranks_are_aligned_by_name():
    views, ranks, _ = planted(1)
    frames = [pd.DataFrame(view).add_prefix("g").rename(index="p{}".format) for view in views]
    named = [pd.Series(rank).add_prefix("g")[::-1] for rank in ranks]
    result = wsnf([frames[0], frames[1].iloc[::-1]], named, k=3)
    np.testing.assert_allclose(result.similarity, wsnf(views, ranks, k=3).similarity)


def test_each_step_takes_dataframes_matches_them_by_name_and_keeps_the_names():
    views, ranks, _ = planted(1)
    expected, affinities = wsnf(views, ranks, k=3), []
    for view, rank, order in zip(views, ranks, (1, -1), strict=True):
        frame = pd.DataFrame(view).add_prefix("g").rename(index="p{}".format)[::order]
        named = pd.Series(rank, frame.columns)[::-1]
        weights = analysis.feature_weights(named, analysis.mad(frame))
        affinities.append(
            analysis.affinity(analysis.squared_distances(frame, weights[::-1]) ** 0.5)
        )
    fused = analysis.fuse(affinities)
    labels = analysis.spectral_labels(fused, 3)
    widths = analysis.silhouette(fused.iloc[:, ::-1], labels[::-1])
    assert widths.index.tolist() == [f"p{number}" for number in range(60)]
    np.testing.assert_allclose(fused, expected.similarity)
    np.testing.assert_allclose(widths, analysis.silhouette(expected.similarity, expected.labels))
    assert adjusted_rand(labels, labels[::-1]) == adjusted_rand(labels, expected.labels) == 1
    assert analysis.eigengaps(fused, [3])[0] == pytest.approx(expected.eigengap)


@given(seeds)
def test_mad_passes_over_missing_values_and_distances_refuse_them(seed):
    rng = np.random.default_rng(seed)
    values = pd.DataFrame(rng.normal(size=(9, 6))).mask(rng.random((9, 6)) < 0.3).assign(no=np.nan)
    pd.testing.assert_series_equal(analysis.mad(values), (values - values.median()).abs().median())
    with pytest.raises(AnalysisError, match="impute"):
        analysis.squared_distances(values)


def test_a_result_names_the_patients_and_prints_briefly():
    views, ranks, _ = planted(1)
    result = wsnf([pd.DataFrame(view).rename(index="p{}".format) for view in views], ranks)
    assert result.subtypes["p7"] == result.labels[7]
    assert "20, 20, 20" in repr(result) and len(result._repr_html_()) < 600


def test_repeated_patients_and_a_mad_of_zero_give_a_finite_result():
    views, ranks, _ = planted(2)
    rows = np.r_[np.arange(60), np.zeros(70, dtype=int)]
    result = wsnf([view[rows] for view in views], ranks, k=3)
    assert np.isfinite(result.similarity).all()
    assert [weights.sum() for weights in result.weights] == pytest.approx([1, 1])
    assert len(set(result.labels[60:])) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda v, r: ([v[0].T, v[1]], r, {}), "patients x features"),
        (lambda v, r: ([v[0] * np.nan, v[1]], r, {}), "missing"),
        (lambda v, r: ([v[0] * 0, v[1]], r, {}), "same in every patient"),
        (lambda v, r: (v, r[::-1], {}), "80 features"),
        (lambda v, r: (v, [-r[0], r[1]], {}), "not negative"),
        (lambda v, r: (v, r, {"k": 1}), "got 1"),
        (lambda v, r: (v, r, {"beta": 2}), "got 2"),
        (lambda v, r: (v, r, {"neighbours": 60}), "1 to 59 neighbours"),
        (lambda v, r: (v, r, {"neighbors": 5}), "No method has `neighbors=`"),
        (lambda v, r: (v, r, {"distance": "cosine"}), "euclidean or squared"),
        (lambda v, r: ([np.ones((2_000_000, 1))], [[1]], {}), "GB"),
    ],
)
def test_unusable_input_is_refused_with_its_cause(change, message):
    views, ranks, options = change(*planted(0)[:2])
    with pytest.raises(AnalysisError, match=message):
        wsnf(views, ranks, **options)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4)), min_size=1, max_size=40))
def test_adjusted_rand_equals_scikit_learn(pairs):
    first, second = zip(*pairs, strict=True)
    assert adjusted_rand(first, second) == pytest.approx(adjusted_rand_score(first, second))


@pytest.mark.parametrize("mu", [0.5, 0.05])
def test_single_precision_fuses_to_six_digits_even_where_affinities_are_tiny(mu):
    rng = np.random.default_rng(0)
    views = (rng.normal(size=(131, 400)) for _ in range(2))
    affinities = [analysis.affinity(cdist(view, view), mu=mu) for view in views]
    exact = analysis.fuse(affinities)
    assert abs(analysis.fuse(affinities, dtype=np.float32) - exact).max() < 1e-6 * exact.max()
