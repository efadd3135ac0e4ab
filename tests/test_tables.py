from pathlib import Path

import pytest

from autoencoder_models.data import inputs
from autoencoder_models.data.inputs import Form

VALUES = [[1.5, -20], [2.25, 1300], [3, 40], [0.125, 5]]
CLEAN = "name,a,b\nw,1.5,-20\nx,2.25,1300\ny,3,40\nz,0.125,5\n"
HEADLESS = CLEAN.partition("\n")[2]
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(text, wanted=None, ignore=()):
        Path(tmp_path, "t.CSV").write_bytes(text.encode() if isinstance(text, str) else text)
        return inputs.read(tmp_path / "t.CSV", wanted or Form(), ignore)

    return read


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
    ],
)
def test_forms_of_one_table(read, text):
    data = read(text)
    assert data.rows.tolist() == VALUES and data.form.columns == ["a", "b"]
    assert data.carried["name"].str.strip().tolist()[1:] == ["x", "y", "z"]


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
    data = read(text)
    assert (data.rows.tolist(), data.form.columns, data.form.has_header) == (VALUES, columns, has_header)


def test_years_name_columns_but_a_row_of_counts_stays_a_row(read):
    assert read("land,2019,2020,2021\nx,5,9,2\ny,7,1,3\n").form.columns == ["2019", "2020", "2021"]
    assert read("1,2,3\n5,9,2\n7,1,3\n").rows.tolist() == [[1, 2, 3], [5, 9, 2], [7, 1, 3]]


def test_text_dates_and_ignored_columns_are_carried_as_typed(read):
    data = read("id;day;ok;note;v\n007;01.02.2024;True;NA;1,5\n010;2024-02-03;False;;2\n", ignore=["ID"])
    assert data.rows.tolist() == [[1.5], [2]]
    assert data.carried.to_numpy().tolist() == [
        ["007", "01.02.2024", "True", "NA"],
        ["010", "2024-02-03", "False", ""],
    ]


def test_dates_saved_as_numbers_are_no_features(read):
    data = read("Date,due_date,days to date,income\n45352,20240131,3,45352\n45363,20240201,9,45363\n")
    assert data.form.columns == ["days to date", "income"]


def test_columns_are_matched_by_name_or_else_by_position(read):
    model = Form(2, columns=["a", "b"], table_columns=["id", "a", "b"])
    assert read("B,extra, A\n2,9,1\n4,9,3\n", model).rows.tolist() == [[1, 2], [3, 4]]
    assert read("7,1,2\n8,3,4\n", model).rows.tolist() == [[1, 2], [3, 4]]
    assert read("1,2\n", model).rows.tolist() == [[1, 2]]
    with pytest.raises(ValueError, match="t.CSV: column 'b' is missing"):
        read("a,c\n1,2\n", model)
    with pytest.raises(ValueError, match="row 2, column 'b' holds 'x'"):
        read("a,b\n1,x\n", model)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("40", ""), "row 4, column 'b' is empty"),
        ("Title\n\n" + CLEAN.replace("40", "forty"), "row 6, column 'b' holds 'forty'"),
        (CLEAN.replace("1.5", "n/a"), "row 2, column 'a' holds 'n/a'"),
        (CLEAN.replace("1.5,-20", ","), "row 2, column 'a' is empty"),
        (HEADLESS.replace("1.5", "1.5.x"), "row 1, column '1' holds '1.5.x'"),
        (CLEAN.replace("40", "inf"), "row 4, column 'b' holds 'inf'"),
        (CLEAN.replace("y,3,40", "y,3,4,0"), "row 4 has more cells"),
        (CLEAN.replace("b\n", "b\n,kg,cm\n"), "row 2, column 'a' holds 'kg'"),
        (CLEAN.replace(",b", ",a"), "more than one column is named 'a'"),
        ("a,b\n1,5%\n2,7%\n", "column 'b' holds '5%'"),
        ('a,b\n1,"1,234"\n2,987\n', "'1,234' could have decimals or thousands"),
        ("a;b\n1;1.234\n2;987\n", "'1.234' could have decimals or thousands"),
        (CLEAN + "Total,6.875,1325\n", "row 6 holds the columns' totals"),
        ("1,2\n3,4\n5,7\n9,13\n", "row 4 holds the columns' totals"),
        ("a,b\nx,y\n", "no column of numbers"),
        ("a,b\n", "no column of numbers"),
        ("", "empty"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(ValueError, match=f"t.CSV: .*{message}"):
        read(text)


@pytest.mark.parametrize("late", ["0,5;1", "0.5;1"])
def test_a_decimal_mark_may_first_appear_far_down(read, late):
    assert read("a;b\n" + "7;2\n" * 500 + late).rows[-1].tolist() == [0.5, 1]


def test_a_fault_far_down_a_long_file_is_found(read):
    with pytest.raises(ValueError, match="row 300002, column 'b' holds 'x'"):
        read("a;b\n" + "1,5;2,5\n" * 300_000 + "1,5;x\n")
