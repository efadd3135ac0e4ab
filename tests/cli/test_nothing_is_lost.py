"""What the command does not compute reaches the output as it came."""

import csv
import datetime
import itertools
import json
import re
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from autoencoder_models import load_model

ENDINGS = ["csv", "parquet", "xlsx"]
N = 30
SIZES = np.random.default_rng(0).normal(10, 1, N).round(2).tolist()


def write(path, columns):
    """With each format's own library, and none of ours."""
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    if path.endswith("parquet"):
        pq.write_table(pa.table(columns), path)
    elif path.endswith("csv"):
        with open(path, "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
    else:
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        workbook.save(path)


def read(path):
    if path.endswith("parquet"):
        return pq.read_table(path).to_pydict()
    if path.endswith("csv"):
        with open(path, newline="", encoding="utf-8") as file:
            rows = [[cell or None for cell in row] for row in csv.reader(file)]
    else:
        rows = list(openpyxl.load_workbook(path).active.values)
    return {name: list(cells) for name, *cells in zip(*rows, strict=True)}


def is_same(found, given):
    """A text file spells a value, and a sheet holds a long number as text."""
    if isinstance(found, str) == isinstance(given, str):
        return found == given
    text, value = (found, given) if isinstance(found, str) else (given, found)
    if isinstance(value, datetime.datetime):
        return datetime.datetime.fromisoformat(text) == value
    return text == str(value) or (isinstance(value, int | float) and Decimal(text) == Decimal(str(value)))


def random_table(rng):
    makers = {
        "order_id": lambda n: 1234567890123456789 + int(rng.integers(10**9)),
        "sim_id": lambda n: f"8944100030{rng.integers(10**10):010d}",
        "zip": lambda n: f"{rng.integers(20000):05d}",
        "note": lambda n: rng.choice(
            ["NA {}", " lead {}", 'a "quote" {}', "two\nlines {}", "ü, 中 {}"]
        ).format(n),
        "seen": lambda n: (
            datetime.datetime(2024, 1, 1) + datetime.timedelta(seconds=int(rng.integers(10**7)))
        ),
        "region": lambda n: str(rng.choice(["NA", "EU", "AS"])),
        "sold": lambda n: bool(rng.integers(2)),
        "count": lambda n: int(rng.integers(-5, 50)),
        "exact": lambda n: float(rng.normal()) * 10.0 ** int(rng.integers(-9, 3)),
        "price": lambda n: f"${rng.uniform(1, 5000):,.2f}",
    }
    names = rng.permutation(list(makers)).tolist()
    return {"size": SIZES} | {
        name: [None if rng.random() < 0.15 else makers[name](n) for n in range(N)] for name in names
    }


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("source", ENDINGS)
def test_every_known_cell_survives_impute_in_every_pair_of_formats(run, source, seed):
    write(f"t.{source}", random_table(np.random.default_rng(seed)))
    given = read(f"t.{source}")
    run(f"fit t.{source} -o m.npz --task impute --epochs 1")
    for target in ENDINGS:
        run(f"impute m.npz t.{source} -o out.{target}")
        found = read(f"out.{target}")
        assert list(found) == list(given)
        for name, row in itertools.product(given, range(N)):
            if given[name][row] is not None:
                assert is_same(found[name][row], given[name][row]), (target, name, row)
            else:
                assert (found[name][row] is None) == (
                    name in ["order_id", "sim_id", "zip", "note", "seen"]
                ), name
        assert all(re.fullmatch(r"\$[\d,]+\.\d\d", cell) for cell in found["price"])
        assert target == "csv" or {type(cell) for cell in found["count"]} == {int}
    assert source != "parquet" or pq.read_schema("out.parquet").equals(pq.read_schema("t.parquet"))


def test_parquets_own_types_pass_through(run):
    vectors = np.random.default_rng(0).random((N, 1536)).tolist()
    columns = {
        "size": [None, *SIZES[1:]],
        "price": pa.array([None, *(Decimal(n) / 4 for n in range(1, N))], pa.decimal128(10, 2)),
        "vector": vectors,
        "tags": pa.array([[("k", n)] for n in range(N)], pa.map_(pa.string(), pa.int32())),
        "blob": [bytes([n, 255]) for n in range(N)],
        "day": [datetime.date(2024, 1, 1 + n) for n in range(N)],
        "small_id": pa.array([None, *range(1, N)], pa.uint8()),
    }
    write("t.parquet", columns)
    Path("parts.parquet").mkdir()
    for index, start in enumerate([0, 20]):
        pq.write_table(pa.table(columns).slice(start, 20), f"parts.parquet/{index}.parquet")
    for source in ("t", "parts"):
        run(f"impute {source}.parquet -o out.parquet --epochs 1")
        found = pq.read_table("out.parquet")
        assert found.slice(1).equals(pq.read_table("t.parquet").slice(1)) and found["price"].null_count == 0
        assert len(pd.read_parquet("out.parquet")) == N
    run("score t.parquet -o out.csv --epochs 1")
    assert (
        list(map(json.loads, read("out.csv")["vector"])) == vectors and read("out.csv")["blob"][1] == "01ff"
    )


def test_an_index_of_several_levels_passes_through(run):
    pd.DataFrame({"size": SIZES}, pd.MultiIndex.from_product([["x", "y"], range(N // 2)])).to_parquet(
        "t.parquet"
    )
    run("impute t.parquet -o out.parquet --epochs 1")
    assert read("out.parquet")["level_1"] == [*range(N // 2)] * 2


def test_rows_are_neither_lost_nor_invented(run):
    Path("one.csv").write_text('a\n1.5\n""\n\n2.5\n3\n4\n""\n\n')
    assert "Filled 3 missing" in run("impute one.csv -o out.csv --epochs 1")
    assert len(read("out.csv")["a"]) == 7
    Path("t.csv").write_bytes(b'k,note,a\n,"two\r\nlines",1\nb,x,NA\n,,\nNA,NA,NA\nc,y,2\nd,z,4\n')
    assert "Skipped 1 empty row in t.csv" in run("impute t.csv -o out.csv --epochs 1")
    assert read("out.csv")["note"] == ["two\r\nlines", "x", "NA", "y", "z"]


def test_a_long_row_is_refused_at_the_edge_of_a_chunk_too(run):
    for n_before in (2**17, 2**18):
        Path("t.csv").write_text("a,b\n" + "1,2\n" * n_before + "1,2,3\n1,2\n")
        assert f"row {n_before + 2} has more cells" in run("impute t.csv -o out.csv", fails=True)


def test_fit_says_what_it_took_for_missing_and_an_option_settles_it(run):
    write("t.csv", {"size": [None, "NA", "NA", *SIZES[3:]], "ozone": [*SIZES[4:], *[-999] * 4]})
    out = run("fit t.csv -o m.npz --task impute --epochs 1")
    assert "4 × -999, 2 × NA, 1 × empty" in out and "-999 in ozone" in out
    run("impute m.npz t.csv -o out.csv")
    assert min(map(float, read("out.csv")["ozone"])) >= min(SIZES)
    assert "Filled 3 missing" in run("impute t.csv -o out.csv --epochs 1 --missing NA")
    assert re.search(
        "row 3, .* holds 'NA'.*--missing", run("impute t.csv -o out.csv --missing -999", fails=True)
    )


def test_another_encoding_is_named_and_remembered(run):
    Path("t.csv").write_text("Größe\n" + "\n".join(map(str, SIZES)), "cp1252")
    assert "--encoding" in run("fit t.csv -o m.npz", fails=True)
    assert "Größe" in run("fit t.csv -o m.npz --encoding cp1252 --epochs 1")
    Path("u.csv").write_text("Größe\n9.5\n", "utf-8")
    assert "Wrote" in run("encode m.npz t.csv -o out.csv") and "Wrote" in run("encode m.npz u.csv -o out.csv")
    assert "--sheet is not for" in run("encode m.npz t.csv -o out.csv --sheet a", fails=True)


@pytest.fixture
def sheet(run):
    write("t.xlsx", {"site": ["north", "south"] * (N // 2), "size": SIZES})
    return openpyxl.load_workbook("t.xlsx").active


def test_a_workbooks_errors_and_formulas_without_values_name_their_cell(run, sheet):
    sheet["B4"] = "#DIV/0!"
    sheet.parent.save("t.xlsx")
    assert re.search(
        "row 4, column 'size' holds '#DIV/0!'.*--missing", run("impute t.xlsx -o o.csv", fails=True)
    )
    assert "Filled 1 missing" in run("impute t.xlsx -o o.xlsx --epochs 1 --missing #DIV/0!")
    assert all(isinstance(cell, int | float) for cell in read("o.xlsx")["size"])
    sheet["B4"] = "=B3*2"
    sheet.parent.save("t.xlsx")
    assert "cell B4 holds a formula" in run("impute t.xlsx -o o.csv", fails=True)
    write("t.xlsx", {"a": [], "b": []})
    assert "no rows" in run("impute t.xlsx -o o.csv", fails=True)


def test_a_merged_cell_holds_for_all_of_its_rows(run, sheet):
    sheet.merge_cells("A2:A9")
    sheet.parent.save("t.xlsx")
    assert "Filled 0 missing" in run("impute t.xlsx -o out.csv --epochs 1")
    assert read("out.csv")["site"][:10] == ["north"] * 9 + ["south"]


def test_the_first_visible_sheet_is_read_unless_another_is_named(run, sheet):
    sheet.parent.create_sheet("old", 0).append(["x", "y"])
    sheet.parent["old"].sheet_state = "hidden"
    sheet.parent.active = 1
    sheet.parent.save("t.xlsx")
    assert "Sheet: 'Sheet'" in run("fit t.xlsx -o m.npz --epochs 1")
    notes = sheet.parent.create_sheet("Notes", 0)
    for row in (["made", "by"], ["today", "us"]):
        notes.append(row)
    sheet.parent.save("t.xlsx")
    assert re.search("is missing.*'Notes'.*--sheet", run("encode m.npz t.xlsx -o out.csv", fails=True))
    assert f"Wrote {N} codes" in run("encode m.npz t.xlsx -o out.csv --sheet sheet")


def test_times_durations_and_codes_stay_as_a_workbook_had_them(run, sheet):
    for column, name in zip("CDE", ["at", "took", "zip"], strict=True):
        sheet[f"{column}1"] = name
    for row in range(2, N + 2):
        sheet[f"C{row}"], sheet[f"D{row}"] = datetime.time(9, row), datetime.timedelta(hours=row)
        sheet[f"E{row}"] = 2134 + row
        sheet[f"E{row}"].number_format = "00000"
    sheet.parent.save("t.xlsx")
    run("impute t.xlsx -o out.xlsx --epochs 1")
    assert read("out.xlsx") == read("t.xlsx")
    assert openpyxl.load_workbook("out.xlsx").active["E2"].number_format == "00000"
    run("impute t.xlsx -o out.csv --epochs 1")
    assert read("out.csv")["zip"][0] == "02136"


def test_a_character_that_xml_forbids_survives_a_workbook(run):
    notes = [f"x\uffff\x01{n}" for n in range(N)]
    write("t.csv", {"size": SIZES, "note": notes})
    run("impute t.csv -o out.xlsx --epochs 1")
    run("impute out.xlsx -o out.csv --epochs 1")
    assert read("out.csv")["note"] == notes


def test_contact_details_stay_out_of_a_model_and_export_names_the_labels(run):
    write(
        "t.csv", {"size": SIZES, "owner": ["ann@example.org", "bo@example.org"] * 15, "site": ["n", "s"] * 15}
    )
    run("fit t.csv -o m.npz --task detect --epochs 1")
    assert "holds the labels of these columns: site\n" in run("export m.npz -o m.onnx")
    assert b"example.org" not in Path("m.onnx").read_bytes() and "example" not in str(
        np.load("m.npz")["header"]
    )


def test_scores_and_errors_count_a_row_alike(run):
    columns = {"id": range(100, 100 + N), "size": [*SIZES[:11], 5000, *SIZES[12:]]}
    write("t.csv", columns)
    assert "row 13 (id 111): size is 5000" in run("score t.csv -o out.csv --epochs 2")
    columns["size"][11] = "big"
    write("t.csv", columns)
    assert re.search(r"row 13, column 'size' .* \(id 111\)", run("score t.csv -o out.csv", fails=True))


def test_resuming_a_finished_imputer_keeps_its_calibration(run):
    rng = np.random.default_rng(0)
    size = rng.normal(size=300)
    rows = np.c_[size, size + rng.normal(size=300), rng.normal(size=300)]
    np.save("t.npy", rows)
    run("fit t.npy -o m.npz --task impute --epochs 150 --seed 0")
    before = load_model("m.npz")
    assert "held-out rows" in run("fit t.npy -o m.npz --resume --epochs 1")
    rows[:, 0] = np.nan
    spreads = [model.transform(rows)[:, 0].std() for model in (before, load_model("m.npz"))]
    assert spreads[1] == pytest.approx(spreads[0], rel=0.02)
