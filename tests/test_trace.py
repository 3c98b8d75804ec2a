"""`vicini trace` in the terminal."""

import json

import pytest
from web_fixtures import EXAMPLES, WORKED, vicini

HOMES = [EXAMPLES / "homes.csv", "--at", "2024-03-01,Harbour,4,120,1990,yes,1.5"]


def test_the_worked_example():
    assert vicini("trace", *WORKED, "--at", "2,2").stdout.endswith("\nRESULT: 21.6667\n")
    trace = json.loads(vicini("trace", *WORKED, "--at", "2,2", "--json").stdout)
    assert [row["key"] for row in trace["rows"]] == [2, 1, 5, 61, 85, 74]
    assert trace["nearest"] == [1, 0, 2]
    assert [each["cells"][-1] for each in trace["loops"][2]["passes"]] == [20, 30, 65]
    assert trace["result"] == 65 / 3


@pytest.mark.parametrize("flags", [[], ["-k", "100"], ["-k", "9", "--metric", "manhattan"]])
def test_a_long_table_is_folded_and_ends_in_the_prediction(flags):
    flags = [*HOMES, "--target", "price", *flags]
    trace = json.loads(vicini("trace", *flags, "--json").stdout)
    predicted = float(vicini("predict", *flags).stdout.split(",")[-1])
    assert trace["result"] == pytest.approx(predicted, rel=1e-12)
    counts = [sum(each.get("folded", 1) for each in loop["passes"]) for loop in trace["loops"]]
    assert counts == [300, 300, len(trace["nearest"])]
    assert len(vicini("trace", *flags).stdout.splitlines()) < 110


def test_mistakes_are_named(tmp_path):
    many = vicini("trace", *WORKED, EXAMPLES / "worked.csv", check=False)
    assert (many.returncode, "a trace follows one" in many.stderr) == (1, True)
    other = vicini("trace", *WORKED, "--at", "2,2", "-o", tmp_path / "steps.pdf", check=False)
    assert (other.returncode, ".html" in other.stderr) == (2, True)


def test_a_small_result_keeps_its_digits_and_a_tie_is_explained(tmp_path):
    table = tmp_path / "small.csv"
    table.write_text("x,y,kind\n1,0.00001,red\n2,0.00003,blue\n9,0.5,red\n")
    flags = [table, "--features", "x", "-k", "2", "--at", "1.2", "--target"]
    assert float(vicini("trace", *flags, "y").stdout.split()[-1]) == pytest.approx(2e-5)
    assert "A tie goes to the first class" in vicini("trace", *flags, "kind").stdout
