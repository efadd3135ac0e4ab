"""The detector's list of wrong cells."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import STORED
from numpy.testing import assert_array_equal

from autoencoder_models import AutoencoderDetector, load_model

SUM, SWAPPED, TOO_SMALL, LABEL, ZEROS = 7, 20, 31, 44, 50


@pytest.fixture(scope="module")
def audited():
    """Parcels, with five wrong rows; and with a rare state and a rare, far place, which are right."""
    rng = np.random.default_rng(0)
    side, tare, net = rng.normal([40, 20, 50], [4, 4, 10], (1000, 3)).T
    is_far, is_crate = np.arange(1000) % 50 == 49, side > 40
    table = pd.DataFrame(
        {
            "parcel_id": [f"P{number:04}" for number in range(1000)],
            "length": 3 * side + rng.normal(0, 2, 1000),
            "width": side + rng.normal(0, 1, 1000),
            "height": side + rng.normal(0, 1, 1000),
            "tare": tare,
            "net": net,
            "gross": tare + net,
            "value": np.exp(net / 8 + rng.normal(0, 0.2, 1000)),
            "km": np.where(is_far, 5000, 300) + rng.normal(0, 30, 1000),
            "to": np.where(is_far, "island", rng.choice(["north", "south"], 1000)),
            "box": np.where(is_crate, "crate", "carton"),
            "state": rng.choice(["sent", "held", "lost"], 1000, p=[0.7, 0.28, 0.02]),
        },
        index=np.arange(1000) + 500,
    ).round(1)
    right = table.copy()
    table.iloc[SUM, 6] += 12 * np.sign(70 - table.iloc[SUM, 6])
    table.iloc[SWAPPED, [1, 2]] = table.iloc[SWAPPED, [2, 1]].tolist()
    table.iloc[TOO_SMALL, 7] /= 1000
    table.iloc[LABEL, 10] = "barrel"
    table.iloc[ZEROS, [1, 2, 3]] = 0
    detector = AutoencoderDetector(random_state=0).fit(table)
    return detector, table, right, detector.suspect_cells(table)


def test_the_wrong_cells_are_named_with_what_they_should_be(audited):
    _, table, right, cells = audited
    assert list(cells) == ["row", "column", "value", "expected", "low", "high", "surprise"]
    assert cells["surprise"].is_monotonic_decreasing
    named = cells.groupby(cells["row"] - 500)["column"].agg(set)
    assert named[SWAPPED] == {"length", "width"} and named[ZEROS] == {"length", "width", "height"}
    assert named[TOO_SMALL] == {"value"} and named[LABEL] == {"box"}
    assert len(named[SUM]) == 1 and named[SUM] < {"tare", "net", "gross"}
    for cell in cells[(cells["row"] - 500).isin([SWAPPED, TOO_SMALL])].itertuples():
        assert cell.value == table.loc[cell.row, cell.column] and cell.low <= cell.expected <= cell.high
        tolerance = 0.5 if cell.column == "value" else 0.07
        assert cell.expected == pytest.approx(right.loc[cell.row, cell.column], rel=tolerance)


def test_rare_is_not_wrong(audited):
    detector, table, right, cells = audited
    assert (table.loc[cells["row"]] == right.loc[cells["row"]]).all(axis=1).sum() <= 2
    is_flagged = detector.predict(table) == -1
    assert is_flagged[table["state"] == "lost"].mean() < 0.15
    assert {SWAPPED, TOO_SMALL, ZEROS} <= set(np.flatnonzero(is_flagged))


def test_minus_infinity_keeps_every_known_cell_and_an_array_has_positions(audited):
    detector, table, _, cells = audited
    some = table[:60].assign(km=table["km"][:60].mask(np.arange(60) < 10))
    assert len(detector.suspect_cells(some, -np.inf)) == 60 * 11 - 10
    assert len(detector.suspect_cells(table, 10)) == np.sum(cells["surprise"] >= 10)
    assert detector.suspect_cells(table[100:101]).empty
    by_position = detector.suspect_cells(table.to_numpy())
    assert_array_equal(by_position["row"] + 500, cells["row"])
    assert_array_equal(table.columns[by_position["column"]], cells["column"])
    with pytest.raises(ValueError, match="min_surprise"):
        detector.suspect_cells(table, "high")


def test_a_large_table_has_its_doubtful_rows_examined(audited, monkeypatch):
    detector, table, _, _ = audited
    monkeypatch.setattr("autoencoder_models.runtime.suspects.MAX_EXAMINED_CELLS", 0)
    assert {SUM, SWAPPED, TOO_SMALL, LABEL, ZEROS} <= set(detector.suspect_cells(table)["row"] - 500)


def test_the_command_writes_prints_and_blames_the_same_cells(audited, run):
    detector, table, _, cells = audited
    detector.save("m.npz")
    table.to_csv("t.csv", index=False)
    said = run("score m.npz t.csv -o scores.csv")
    listed, scores = pd.read_csv("scores_cells.csv"), pd.read_csv("scores.csv")
    assert_array_equal(listed["parcel_id"], table.loc[cells["row"], "parcel_id"])
    assert_array_equal(listed["column"], cells["column"])
    worst = listed.drop_duplicates("row").set_index("row").sort_index()
    assert_array_equal(
        scores.dropna()[["worst_column", "value", "expected"]], worst[["column", "value", "expected"]]
    )
    assert f"row {ZEROS + 2} (parcel_id P0050): " in said and "height is 0, expected about" in said

    table[table["to"] == "island"].to_csv("far.csv", index=False)
    assert "no one cell looks wrong" in run("score m.npz far.csv -o scores.csv")
    assert pd.read_csv("scores_cells.csv").empty


def test_the_list_replaces_no_file_of_the_users(run):
    for name in ("t.csv", "scores_cells.csv"):
        Path(name).write_text("a,b\n" + "1,2\n3,5\n" * 5)
    assert "is no result of ours" in run("score t.csv -o scores.csv", fails=True)
    assert "is an input" in run("score scores_cells.csv -o scores.csv", fails=True)
    assert Path("scores_cells.csv").read_text().startswith("a,b")


def test_a_stored_detector_of_format_2_says_that_it_has_no_list():
    with pytest.raises(ValueError, match="fit a new one"):
        load_model(STORED / "version_2" / "detector.npz").suspect_cells(
            pd.read_csv(STORED / "version_2" / "table.csv")
        )
