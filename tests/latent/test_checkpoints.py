import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from latent import EBPMF, MultinomialMixture, checkpoints
from latent.checkpoints import Checkpoint

COUNTS = sparse.csr_array([[1, 0, 2], [0, 3, 0]])
SETTINGS = {"n_components": 2, "beta": 0.1}


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "new folder" / "fit"
    Checkpoint(path, COUNTS, SETTINGS).save(classes=[0, 1], sweep=10)
    return path


def test_state_comes_back_whatever_types_hold_the_data_and_settings(path):
    settings = {"beta": np.float64(0.1), "n_components": np.int64(2)}
    state = Checkpoint(str(path), COUNTS.astype(np.float32), settings).load()
    assert {name: array.tolist() for name, array in state.items()} == {
        "classes": [0, 1],
        "sweep": 10,
    }


def test_nothing_is_loaded_without_a_file(tmp_path):
    assert Checkpoint(tmp_path / "fit", COUNTS, SETTINGS).load() is None
    nowhere = Checkpoint(None, COUNTS, SETTINGS)
    nowhere.save(sweep=1)
    assert nowhere.load() is None


@pytest.mark.parametrize("data", [2 * COUNTS, COUNTS[[1, 0]], COUNTS[:1], "a corpus"])
def test_other_data_are_refused(path, data):
    with pytest.raises(ValueError, match="other data"):
        Checkpoint(path, data, SETTINGS).load()


def test_other_settings_are_named(path):
    with pytest.raises(ValueError, match=r"beta was 0\.1 and is now 1"):
        Checkpoint(path, COUNTS, SETTINGS | {"beta": 1}).load()


def test_another_format_is_refused(path, monkeypatch):
    monkeypatch.setattr(checkpoints, "VERSION", 2)
    with pytest.raises(ValueError, match="format 1"):
        Checkpoint(path, COUNTS, SETTINGS).load()


@pytest.mark.parametrize("kept", [0, 3, 200, -5])
def test_a_truncated_file_is_refused(path, kept):
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(ValueError, match="damaged"):
        Checkpoint(path, COUNTS, SETTINGS).load()


def test_pickled_objects_are_never_loaded(path):
    checkpoint = Checkpoint(path, COUNTS, SETTINGS)
    checkpoint.save(sweep={"not": "an array"})
    with pytest.raises(ValueError, match="not a checkpoint"):
        checkpoint.load()


def test_a_failed_save_leaves_the_previous_state_and_no_litter(path, monkeypatch):
    def fill_the_disk(file, **arrays):
        file.write(b"PK")
        raise OSError("No space left on device")

    checkpoint = Checkpoint(path, COUNTS, SETTINGS)
    monkeypatch.setattr(np, "savez", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        checkpoint.save(sweep=20)
    assert checkpoint.load()["sweep"] == 10
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("address", ["s3://bucket/fit", Path("hdfs://host/fit")])
def test_an_address_is_not_taken_for_a_local_folder(address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match="is an address"):
        Checkpoint(address, COUNTS, SETTINGS)
    assert not list(tmp_path.iterdir())


def released_checkpoint(estimator, folder):
    """Return a copy of what release 0.1.0 saved after ten iterations, its arrays and its counts."""
    saved = Path(__file__).with_name("checkpoints_1") / f"{estimator.__name__}.npz"
    with np.load(saved) as arrays:
        return shutil.copy(saved, folder), dict(arrays), np.arange(96).reshape(12, 8) * 7 % 5


def test_a_chain_of_version_1_opens_whole_and_goes_on(tmp_path):
    path, saved, counts = released_checkpoint(MultinomialMixture, tmp_path)
    model = MultinomialMixture(3, n_iter=10, random_state=0, checkpoint=path).fit(counts)
    np.testing.assert_array_equal(model.labels_, saved["classes"])
    trace = model.set_params(n_iter=15).fit(counts).log_joint_
    assert len(trace) == 15
    np.testing.assert_array_equal(trace[:10], saved["log_joint"])


def test_a_factorisation_of_version_1_opens_whole_and_climbs_on(tmp_path):
    path, saved, counts = released_checkpoint(EBPMF, tmp_path)
    model = EBPMF(2, max_iter=10, tol=0, random_state=0, checkpoint=path).fit(counts)
    np.testing.assert_array_equal(model.factor_means_, saved["word_means"])
    trace = model.set_params(max_iter=15).fit(counts).elbo_
    np.testing.assert_array_equal(trace[:10], saved["elbo"])
    assert len(trace) == 15
    assert np.diff(trace[9:]).min() > -1e-9
