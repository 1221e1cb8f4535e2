import os
import shutil
import subprocess
from pathlib import Path

import pytest

import latent

FIT = """
import latent
from latent.kernels.document_classes import redraw_classes

model = latent.MultinomialMixture(2, n_iter=1, random_state=0).fit([[90, 0], [0, 90]])
print(sorted(model.labels_.tolist()), redraw_classes.stats.cache_path, ".zip" in latent.__file__)
"""


@pytest.mark.parametrize("zipped", [False, True])
def test_a_fit_needs_no_folder_to_write_in(read_only_python, tmp_path, zipped):
    if not read_only_python:
        pytest.skip("needs Landlock")
    path = {}
    if zipped:  # As Spark's --py-files ships it.
        source = Path(latent.__file__).parents[1]
        path["PYTHONPATH"] = shutil.make_archive(tmp_path / "library", "zip", source, "latent")
    output = subprocess.check_output(
        [read_only_python, "-c", FIT], env=os.environ | path, text=True
    )
    assert output == f"[0, 1] None {zipped}\n"
