import os
import subprocess
import sys
import weakref

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import cutplane as cp
from cutplane.sources import ArraySource, by_chunks, lazy_source, loaded, rows
from cutplane.threads import cores

X = np.arange(300.0).reshape(100, 3)
Y = np.arange(100)
FRAME = pd.DataFrame(X, columns=list("abc")).assign(y=Y)


def assert_holds(source, X, y, weights):
    chunks = source.reduce(lambda chunk: [chunk], lambda lists: [chunk for part in lists for chunk in part])
    assert [chunk.number for chunk in chunks] == list(range(source.n_chunks))
    assert all(len(chunk.X) == len(chunk.y) == len(chunk.weights) for chunk in chunks)
    assert source.template.shape == (0, 3)
    for place, expected in enumerate([X, y, weights]):
        assert_array_equal(np.concatenate([chunk[place + 1] for chunk in chunks]), expected)
        assert_array_equal(loaded(source)[place + 1], expected)


def unknown(values, chunks):
    return da.from_array(values, (chunks, *values.shape[1:]))[da.ones(100, dtype=bool, chunks=(chunks,))]


@pytest.mark.parametrize("table", [X, np.asfortranarray(X), FRAME[list("abc")]])
def test_rows_in_memory_come_in_the_given_order(table, monkeypatch):
    monkeypatch.setattr(rows, "CHUNK_ROWS", 7)
    with cores.borrowed():
        assert_holds(ArraySource(table, pd.Categorical(Y), 2.0, order=Y[::-1]), X[::-1], Y, np.full(100, 2.0))


@pytest.mark.parametrize(
    "table",
    [X, da.from_array(X, ((0, 30, 0, 70, 0), 2)), unknown(X, (50, 50)), dd.from_pandas(FRAME, 3)[list("abc")]],
)
@pytest.mark.parametrize(
    "y",
    [list(Y), da.from_array(Y[:, None], ((9, 0, 41, 50, 0), 1)), unknown(Y, (20, 80)), dd.from_pandas(FRAME, 3).y],
)
def test_each_row_keeps_its_label_and_weight_however_they_are_chunked(table, y):
    assert_holds(lazy_source(table, y, da.from_array(Y / 2, 33)), X, Y, Y / 2)


@pytest.mark.parametrize("dtype", ["category", "string[pyarrow]"])
def test_text_labels_come_from_parquet(dtype, tmp_path):
    names = np.where(Y % 2, "odd", "even")
    dd.from_pandas(FRAME.assign(y=pd.Series(names, dtype=dtype)), 4).to_parquet(tmp_path)
    frame = dd.read_parquet(tmp_path)
    source = lazy_source(frame[list("abc")], frame.y, 1)
    assert source.sizes is None
    assert_holds(source, X, names, np.ones(100))


@pytest.mark.parametrize("kind", ["array", "frame"])
def test_a_pass_reads_each_chunk_once_and_holds_few(kind):
    reads, held = [], []

    def read(number):
        block = np.ones((5, 4)) if kind == "array" else FRAME[:5].copy()
        reads.append(weakref.ref(block))
        held.append(sum(reference() is not None for reference in reads))
        return block

    if kind == "array":
        table = da.concatenate([da.from_delayed(dask.delayed(read)(k), (5, 4), float) for k in range(100)])
        source = lazy_source(table[:, :3], table[:, 3].astype(int), None)
    else:
        table = dd.from_delayed([dask.delayed(read)(k) for k in range(100)], meta=FRAME[:0])
        source = lazy_source(table[list("abc")], table.y, None)
    with dask.config.set(num_workers=2):
        assert source.reduce(lambda chunk: len(chunk.y), sum) == 500
    assert len(reads) == 100
    assert max(held) < 20


def test_rows_that_do_not_match_are_refused():
    frame = dd.from_pandas(FRAME, 2)
    with pytest.raises(ValueError, match="rows of X but"):
        loaded(lazy_source(frame[frame.y > 0], frame[frame.y < 99].y, None))
    with pytest.raises(ValueError, match="different indexes"):
        loaded(lazy_source(frame[frame.y % 2 == 0], frame[frame.y % 2 == 1].y, None))
    with pytest.raises(ValueError, match="inconsistent numbers"):
        lazy_source(frame, Y[1:], None)


@pytest.mark.parametrize("n", [1, 8, 9, 65, 100])
def test_results_are_combined_in_the_same_tree_everywhere(n, cluster, monkeypatch):
    monkeypatch.setattr(rows, "CHUNK_ROWS", 1)
    tree = list(range(n))
    while len(tree) > 1:
        groups = [tuple(tree[start : start + 8]) for start in range(0, len(tree), 8)]
        tree = [group if len(group) > 1 else group[0] for group in groups]
    assert ArraySource(X[:n], Y[:n], None).reduce(lambda chunk: chunk.number, tuple) == tree[0]
    source = lazy_source(da.from_array(X[:n], (1, 3)), Y[:n], None)
    for scheduler in ["synchronous", "threads", cluster]:
        with dask.config.set(scheduler=scheduler):
            assert source.reduce(lambda chunk: chunk.number, tuple) == tree[0]


def test_a_cluster_does_the_work_and_hands_back_errors(cluster):
    frame = dd.from_pandas(FRAME, 4)
    source = lazy_source(frame, frame.y, None)
    here = os.getpid()
    assert source.reduce(lambda chunk: os.getpid() == here, all)
    with cluster.as_current():
        assert source.reduce(lambda chunk: os.getpid() == here, any) is False
        with pytest.raises(KeyError, match="absent"):
            source.reduce(lambda chunk: chunk.X["absent"], sum)


def test_a_frame_may_be_persisted_on_a_cluster(cluster):
    with cluster.as_current():
        frame = cluster.persist(dd.from_pandas(FRAME, 4))
        source = lazy_source(frame[list("abc")], frame.y, frame.a)
        assert source.sizes is None
        assert source.reduce(lambda chunk: chunk.y @ chunk.weights, sum) == Y @ X[:, 0]


def test_a_worker_may_die(cluster, tmp_path):
    def total(chunk):
        if chunk.number == 5 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return chunk.X.sum()

    with cluster.as_current():
        assert lazy_source(da.from_array(X, (10, 3)), Y, None).reduce(total, sum) == X.sum()
    assert (tmp_path / "died").exists()
    cluster.wait_for_workers(2, timeout=60)


def test_regions_answer_for_lazy_rows():
    region = cp.Polytope(np.ones((1, 3)), [400.0])
    assert_array_equal(region.violation(da.from_array(X, ((40, 0, 60), 2))), X.sum(axis=1) - 400)
    assert_array_equal(region.contains(dd.from_array(X, 30)), X.sum(axis=1) <= 400)


def test_a_long_array_is_answered_in_pieces_and_an_error_says_which():
    long = np.broadcast_to(np.arange(600_000.0)[:, None], (600_000, 8))
    assert_array_equal(np.concatenate(by_chunks(lambda part: part[:, 0], long)), long[:, 0])
    with pytest.raises(ValueError, match="rows 524,288 to 599,999"):
        by_chunks(lambda part: part[:, 0].reshape(2**18), long)


def test_dask_is_not_imported_for_other_input():
    code = "import sys, cutplane; cutplane.Polytope([[1]], [1]).contains([[0]]); sys.exit('dask' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
