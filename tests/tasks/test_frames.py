"""Names decide, and nothing is lost, for pandas, polars and Arrow alike."""

import datetime
import os
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from autoencoder_models import AutoencoderDetector, AutoencoderImputer, AutoencoderTransformer

AGE = np.random.default_rng(0).uniform(20, 60, 40).round()
PEOPLE = pd.DataFrame({"id": np.arange(40) + 1000, "age": AGE, "kg": AGE + 40})


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
def test_columns_are_matched_by_name(convert):
    detector = AutoencoderDetector(epochs=2).fit(convert(PEOPLE))
    assert list(detector.feature_names_in_) == list(PEOPLE)
    assert_allclose(detector.score_samples(convert(PEOPLE[["kg", "age"]])), detector.score_samples(PEOPLE))


def test_set_output_puts_the_right_names_on_reordered_columns():
    imputer = AutoencoderImputer(epochs=1).set_output(transform="pandas").fit(PEOPLE)
    pd.testing.assert_frame_equal(imputer.transform(PEOPLE[["age", "kg", "id"]]), PEOPLE)
    with pytest.raises(ValueError, match="column 'id' is missing"):
        imputer.transform(PEOPLE.rename(columns={"id": "note"}))


@pytest.mark.parametrize("convert", [pl.from_arrow, lambda table: table], ids=["polars", "arrow"])
def test_another_librarys_table_comes_back_as_it_was_but_filled(convert):
    start = datetime.datetime(2024, 3, 31, tzinfo=datetime.timezone.utc)
    columns = {
        "order_id": [None, *(1234567890123456789 + 7 * n for n in range(39))],
        "when": pa.array(
            [start + datetime.timedelta(hours=n) for n in range(40)], pa.timestamp("us", "Europe/Oslo")
        ),
        "region": pa.array([None, *["NA", "EU", "NA"] * 13]).dictionary_encode(),
        "count": pa.array([None, *range(0, 117, 3)], pa.int16()),
        "price": pa.array([None, *(Decimal(n) / 4 for n in range(39))], pa.decimal128(8, 2)),
    }
    given = convert(pa.table(columns))
    filled = AutoencoderImputer(epochs=1).fit_transform(given)
    assert type(filled) is type(given) and pl.DataFrame(filled).schema == pl.DataFrame(given).schema
    assert pl.DataFrame(filled)[1:].rows() == pl.DataFrame(given)[1:].rows()
    assert [cell is None for cell in pl.DataFrame(filled).row(0)] == [True, False, False, False, False]
    rebuilt = AutoencoderTransformer(epochs=1).fit(given).reconstruct(given)
    assert pl.DataFrame(rebuilt).schema == pl.DataFrame(given).schema


def test_integer_labels_are_positions_to_scikit_learn():
    X = PEOPLE.set_axis(range(3), axis=1)
    step = make_column_transformer((AutoencoderImputer(epochs=1), [1, 2])).set_output(transform="pandas")
    assert list(step.fit_transform(X)) == ["autoencoderimputer__x1", "autoencoderimputer__x2"]


@pytest.mark.parametrize("convert", [pd.DataFrame, np.asarray])
def test_a_column_that_is_empty_in_one_fold_passes_no_nan_on(convert):
    X = PEOPLE[["age"]].assign(rare=np.where(np.arange(40) < 5, AGE, np.nan))
    pipeline = make_pipeline(AutoencoderImputer(epochs=1), LinearRegression())
    assert cross_val_score(pipeline, convert(X), PEOPLE["kg"], cv=2, error_score="raise").min() > 0.99


def test_a_sparse_column_is_filled():
    X = PEOPLE.assign(kg=pd.arrays.SparseArray([np.nan, *AGE[1:]], fill_value=0))
    filled = AutoencoderImputer(epochs=1).fit_transform(X)
    assert filled.dtypes.equals(X.dtypes) and filled["kg"].notna().all()


@pytest.mark.filterwarnings("error")
def test_the_schema_prints_readably_and_a_numeric_column_left_out_draws_a_warning():
    with pytest.warns(UserWarning, match=r"not learned: 'id' \(identifier\)"):
        imputer = AutoencoderImputer(epochs=1, missing_values=AGE[0]).fit(PEOPLE)
    assert "Numbers learned: age, kg\n  Passed through (identifier): id" in repr(imputer.schema_)
    assert f"{np.sum(AGE[0] == PEOPLE[['age', 'kg']].to_numpy())} × {AGE[0]:g}" in str(imputer.schema_)
    AutoencoderImputer(epochs=1, ignore="id").fit(PEOPLE)


@pytest.mark.parametrize("level", [None, "0"])
def test_tensorflow_is_quiet_unless_a_log_level_is_set(level):
    program = "import autoencoder_models as am; am.Autoencoder(2, 1).fit([[1, 2]] * 4, 1, 2)"
    environment = {key: value for key, value in os.environ.items() if key != "TF_CPP_MIN_LOG_LEVEL"}
    environment |= {"TF_CPP_MIN_LOG_LEVEL": level} if level else {}
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, env=environment, check=True)
    assert bool(done.stderr) == bool(level), done.stderr
