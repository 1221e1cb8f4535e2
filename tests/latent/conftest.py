import sys

import pytest

READ_ONLY_PYTHON = """#!{python}
import os, sys
from landlockpy import AccessFS, AccessNet, Ruleset

with Ruleset(handled_net=AccessNet(0)) as rules:
    rules.allow_path("/", AccessFS.READ_FILE | AccessFS.READ_DIR | AccessFS.EXECUTE)
    for writable in {scratch!r}, "/dev":
        rules.allow_path(writable, rules.handled_fs)
    rules.restrict()
os.environ.pop("NUMBA_CACHE_DIR", None)
os.execv(sys.executable, [sys.executable, *sys.argv[1:]])
"""


@pytest.fixture(scope="session")
def read_only_python(tmp_path_factory):
    """A Python that can write only in the tests' temporary folders, or None without Landlock.

    Permission bits would not hold root back.
    """
    if sys.platform != "linux" or not pytest.importorskip("landlockpy").abi_version():
        return None
    script = tmp_path_factory.mktemp("python") / "python"
    scratch = str(tmp_path_factory.getbasetemp())
    script.write_text(READ_ONLY_PYTHON.format(python=sys.executable, scratch=scratch))
    script.chmod(0o755)
    return script
