"""scikit-learn's own checks, run on our classes."""

import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import sklearn.neighbors
import vicini.neighbors
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

CLASSES = [name for name in vicini.neighbors.__all__ if name[0].isupper()]


def test_the_neighbour_tests_in_its_wheel(tmp_path):
    modules = ["test_neighbors", "test_graph", "test_neighbors_pipeline"]
    command = [sys.executable, "-m", "pytest", "-q", "-p", "swap_plugin", "--pyargs"]
    run = subprocess.run(
        command + [f"sklearn.neighbors.tests.{module}" for module in modules],
        env={
            **os.environ,
            "PYTHONPATH": os.pathsep.join([str(Path(__file__).parent), *sys.path]),
            "SKLEARN_RUN_FLOAT32_TESTS": "1",
        },
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout[-5000:]
    assert int(re.search(r"(\d+) passed", run.stdout)[1]) > 700
    # These fail only on our classes, which shows that the swap took effect.
    assert "xfailed" in run.stdout


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", CLASSES)
def test_check_estimator(name):
    estimator = getattr(vicini.neighbors, name)()
    results = check_estimator(estimator)
    assert sum(result["status"] == "passed" for result in results) > 30
    check_dataframe_column_names_consistency(name, estimator)


@pytest.mark.parametrize("name", vicini.neighbors.__all__)
def test_signatures_and_methods_are_the_same(name):
    def shape(function):
        parameters = inspect.signature(function).parameters.values()
        return [(each.name, each.kind, each.default) for each in parameters]

    ours, theirs = getattr(vicini.neighbors, name), getattr(sklearn.neighbors, name)
    assert shape(ours) == shape(theirs)
    if name in CLASSES:
        methods = [method for method in dir(theirs) if not method.startswith("_")]
        assert [method for method in dir(ours) if not method.startswith("_")] == methods
        for method in set(methods) - {"fit_transform"}:
            assert shape(getattr(ours, method)) == shape(getattr(theirs, method)), method
        assert ours().__sklearn_tags__() == theirs().__sklearn_tags__()
