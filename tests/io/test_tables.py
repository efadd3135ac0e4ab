"""Table files, as people save them."""

import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from autoencoder_models.io import inputs
from autoencoder_models.schema.base import Overrides
from autoencoder_models.schema.table import TableSchema
from autoencoder_models.support import files
from autoencoder_models.support.files import errors_about

VALUES = [[1.5, -20], [2.25, 1300], [3, 40], [0.125, 5]]
CLEAN = "name,a,b\nw,1.5,-20\nx,2.25,1300\ny,3,40\nz,0.125,5\n"
HEADLESS = CLEAN.partition("\n")[2]
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(text, name="t.CSV", **options):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return inputs.read(tmp_path / name, inputs.Reading(**options))

    return read


def learned(given):
    with errors_about(given.path):
        schema = TableSchema.decide(given.data, Overrides())
        return schema.names, schema.encode(given.data).values.tolist()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").strip(),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " "),
        CLEAN.replace(",", " , "),
        SEMICOLONS,
        SEMICOLONS.replace(";", "\t"),
        SEMICOLONS.replace("1300", "1.300"),
        "sep=;\n" + SEMICOLONS,
        CLEAN.replace("1300", '"1,300"').replace("-20", "−20"),
        "Results of 2024\n\n" + CLEAN,
        "Results,,\nMade on,2024-01-02,\n,,\n" + CLEAN,
        "\n\n" + CLEAN.replace("\ny", "\n\n,,\n  \ny") + "\n,,\n",
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("w,", '"w; v\nu",'),
        "Title\r\r" + CLEAN.replace("\n", "\r"),
        "Results, by site, for 2024\n" + CLEAN,
        "Results, by site, for 2024\n" + SEMICOLONS,
        "# " + CLEAN.replace(",", " "),
        CLEAN.replace("b\n", "b,notes\n"),
        CLEAN.replace("name", '"first\nname"'),
        CLEAN.replace("w,", '"' + "a line\n" * 70 + '",'),
        CLEAN.replace("w,", "w" * 200_000 + ","),
        CLEAN.replace("w,", '"w,'),
        CLEAN.replace(",", "\t").replace("w", "3,17,4,22"),
    ],
    ids=lambda text: text[:30],
)
def test_forms_of_one_table(read, text):
    given = read(text)
    assert learned(given) == (["a", "b"], VALUES)
    assert given.data.iloc[1:, 0].str.strip().tolist() == ["x", "y", "z"]


def test_a_gzipped_table(read, monkeypatch):
    assert learned(read(gzip.compress(SEMICOLONS.encode()), "t.csv.gz")) == (["a", "b"], VALUES)
    with pytest.raises(ValueError, match="damaged"):
        read(gzip.compress(CLEAN.encode())[:-9], "t.csv.gz")
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 10**6)
    with pytest.raises(ValueError, match="unpacks past the limit"):
        read(gzip.compress(CLEAN.encode() * 10**5), "t.csv.gz")


@pytest.mark.parametrize(
    ("text", "columns", "has_header"),
    [
        (HEADLESS, ["1", "2"], False),
        ("A title\n" + HEADLESS, ["1", "2"], False),
        ("0,1,2\n" + HEADLESS, ["1", "2"], True),
        (",0,1\n0,1.5,-20\n1,2.25,1300\n2,3,40\n3,0.125,5\n", ["0", "1"], True),
        ("Unnamed: 0,a,b\n0,1.5,-20\n1,2.25,1300\n2,3,40\n3,0.125,5\n", ["a", "b"], True),
        ("name,'=a,'-b\n" + HEADLESS, ["=a", "-b"], True),
    ],
)
def test_headers(read, text, columns, has_header):
    given = read(text)
    assert learned(given) == (columns, VALUES) and bool(given.table.layout.header) == has_header


def counts_below(first_row):
    rng = np.random.default_rng(0)
    rows = [",".join(map(str, [f"r{n}", *rng.integers(1, 6, first_row.count(","))])) for n in range(12)]
    return "\n".join([first_row, *rows])


@pytest.mark.parametrize(
    "first_row",
    [
        "land,2019,2020,2021",
        "country,2023,2022,2021",
        "sample,400.5,401.0,401.5",
        "gene,0,1,2,4,8,24",
        "sku,202311,202312",
        "sku,202311,202312,202401",
    ],
)
def test_numbers_can_name_the_columns(read, first_row):
    assert list(read(counts_below(first_row)).data) == first_row.split(",")
    assert len(read(counts_below(first_row), header=False).data) == 13


@pytest.mark.parametrize("first_row", ["ann,3,4,5", "ann,5,1,3,2", "ann,2,2,2", "ann,NA,NA,NA"])
def test_a_first_row_like_the_others_stays_a_row(read, first_row):
    assert len(read(counts_below(first_row)).data) == 13
    assert len(read(counts_below(first_row), header=True).data) == 12


@pytest.mark.parametrize("first_row", ["item,1,2,3,4", "time,1007,1003,1012"])
def test_a_first_row_in_doubt_names_the_options(read, first_row):
    with pytest.raises(ValueError, match="--header or --no-header"):
        read(counts_below(first_row))
    assert len(read(counts_below(first_row), known_names=first_row.split(",")[1:]).data) == 12


def test_a_first_row_of_many_missing_values_is_no_header(read):
    assert list(read("a,b,c,d\n\n,,,4\n1,2,3,4\n5,6,7,9\n2,2,1,4\n").data) == list("abcd")
    assert list(read("a,b\n1,2\n3\n5,6\n").data) == ["a", "b"]


def test_a_table_of_words_alone(read):
    rows = "red,small\nblue,large\nred,large\nblue,small\n"
    assert read("Survey\n\ncolour,size\n" + rows).data.shape == read(rows).data.shape == (4, 2)


@pytest.mark.parametrize("n_before", [0, 500])
@pytest.mark.parametrize("separator", [";", "\t"])
def test_a_number_in_doubt_is_so_in_any_row(read, n_before, separator):
    text = ("a;b\n" + "900;2\n" * n_before + "1.250;3\n950;4\n").replace(";", separator)
    with pytest.raises(ValueError, match="'1.250' could have decimals or thousands.*--decimal"):
        read(text)
    assert [read(text, decimal=mark).data["a"].iloc[-2] for mark in ".,"] == [1.25, 1250]
    assert read(text + f"7{separator}0,5").data["a"].iloc[-3] == 1250


@pytest.mark.parametrize("late", ["0,5;1", "0.5;1"])
def test_a_decimal_mark_may_first_appear_far_down(read, late):
    assert read("a;b\n" + "7;2\n" * 500 + late).data.iloc[-1].tolist() == [0.5, 1]


def test_one_column_with_decimal_commas(read):
    assert read("temp\n10,43\n11,05\n8,5\n").data["temp"].tolist() == [10.43, 11.05, 8.5]
    with pytest.raises(ValueError, match="one number or two.*--decimal"):
        read("temp\n10,43\n8,5\n")
    assert read("10,43\n8,5\n", decimal=",").data.shape == (2, 1)


@pytest.mark.parametrize("n_before", [0, 500])
@pytest.mark.parametrize(
    "rows", ['"Great, she said\t2\t7\nfine\t3\t1\na 5" screen\t5\t2\n', 'ann,1,2\n",3,4\n",5,6\n']
)
def test_stray_quote_marks_swallow_no_rows(read, rows, n_before):
    text = "text,a,b\n" + "ok,1,5\n" * n_before
    text = (text.replace(",", "\t") if "\t" in rows else text) + rows
    assert read(text).data.shape == (n_before + 3, 3)


@pytest.mark.parametrize("n_before", [1, 500])
def test_leading_zeros_stay_in_any_row(read, n_before):
    assert read("code,x\n" + "94110,1.5\n" * n_before + "02134,2\n").data["code"].iloc[-1] == "02134"


def test_numbers_are_read_to_their_last_digit(read):
    values = np.r_[8.5e-18, np.random.default_rng(0).random(50)]
    text = "x\n0.0000000000000000085\n" + "\n".join(map(str, values[1:]))
    assert_array_equal(read(text).data["x"], values)


def test_cells_can_be_had_as_they_were_typed(read):
    table = read("id;day;note;v\n007;01.02.2024;NA;1,50\n\n010;2024-02-03;  two;1.200\n").table
    assert pd.concat(table.as_typed([0, 1, 2, 3])).to_numpy().tolist() == [
        ["007", "01.02.2024", "NA", "1.50"],
        ["010", "2024-02-03", "  two", "1200"],
    ]


def test_missing_values_have_many_marks_and_a_row_of_them_is_a_row(read):
    names, rows = learned(read("a,b\n1,?\nNA,NA\n,\n n/a ,2\n3,\n-,4\n"))
    assert_array_equal(rows, [[1, np.nan], [np.nan] * 2, [np.nan, 2], [3, np.nan], [np.nan, 4]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n\n" + CLEAN.replace("40", "forty"), "row 6, column 'b' holds 'forty'"),
        (HEADLESS.replace("1.5", "1.5.x"), "row 1, column '1' holds '1.5.x'"),
        (CLEAN.replace("40", "inf"), "row 4, column 'b' holds 'inf'"),
        (CLEAN.replace("y,3,40", "y,3,4,0"), "row 4 has more cells"),
        ("a,b\n" + "1,2\n" * 500 + "1,2,3\n", "row 502 has more cells"),
        (CLEAN.replace("b\n", "b\n,kg,cm\n"), "rows 1 and 2 .* a row of units"),
        (CLEAN.replace(",b", ",a"), "more than one column is named 'a'"),
        ("a,b\n1,5%\n2,7%\n3,0.09\n", "column 'b' holds '5%', which is not a plain number"),
        ('a,b\n1,"1,234"\n2,987\n', "'1,234' could have decimals or thousands"),
        ("pay\tage\n41,200\t30\n52,500\t41\n", "'41,200' could have decimals or thousands"),
        (CLEAN + "Total,6.875,1325\n", "row 6 holds the columns' totals"),
        (CLEAN + "\nSource: a survey\n", "row 7 has text in its first cell alone"),
        (CLEAN.replace("b\n", "b\n,-,-\n"), "rows 1 and 2 .* a row of units"),
        (CLEAN + "Total,7,1300\n", "row 6 holds the columns' totals"),
        ("1,2\n3,4\n5,7\n9,13\n", "row 4 holds the columns' totals"),
        ("a,b\nx,y\n", "no column of numbers"),
        ("a,b\n", "no rows"),
        ("", "empty"),
        ("1," * 500_000 + "1\n", "500,001 columns, past the limit"),
        (CLEAN.encode("utf-16"), "not UTF-8 text.*--encoding"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(ValueError, match=f"t.CSV: .*{message}"):
        learned(read(text))


def test_a_fault_far_down_a_long_file_is_found(read):
    with pytest.raises(ValueError, match="row 300002, column 'b' holds 'x'"):
        learned(read("a;b\n" + "1,5;2,5\n" * 300_000 + "1,5;x\n"))
