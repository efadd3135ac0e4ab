import dask.array as da
import joblib
import numpy as np
import pytest
from dask.distributed import Client, LocalCluster
from numpy.testing import assert_allclose
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV

from autoencoder_models import AutoencoderDetector, AutoencoderTransformer

X = load_wine().data


@pytest.fixture(scope="module", autouse=True)
def client():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(processes=True, **options) as cluster, Client(cluster) as client:
        yield client


def test_a_search_across_the_cluster_matches_the_local_one(client):
    def search(n_jobs):
        model = AutoencoderTransformer(epochs=3, random_state=0)
        found = GridSearchCV(model, {"n_components": [1, 4]}, cv=2, n_jobs=n_jobs, refit=False).fit(X)
        return found.cv_results_["mean_test_score"]

    with joblib.parallel_config(backend="dask"):
        remote = search(-1)
    assert any(client.run(lambda: "autoencoder_models.tasks" in __import__("sys").modules).values())
    assert_allclose(remote, search(1), rtol=1e-5)


def test_blocks_are_encoded_and_scored_as_the_whole_is():
    blocks = da.from_array(X, chunks=(90, -1))
    transformer = AutoencoderTransformer(3, epochs=3).fit(X)
    codes = blocks.map_blocks(transformer.transform, chunks=(blocks.chunks[0], 3), meta=np.float32([[]]))
    assert_allclose(codes.compute(), transformer.transform(X), atol=1e-5)
    detector = AutoencoderDetector(epochs=3).fit(X)
    scores = blocks.map_blocks(detector.score_samples, drop_axis=1, meta=np.float64([]))
    assert_allclose(scores.compute(), detector.score_samples(X), rtol=1e-6)
