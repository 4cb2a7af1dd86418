import shutil
import subprocess

import pytest

from tests.installation.environment import Environment, snapshot


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    return snapshot(tmp_path_factory.mktemp("repository"))


@pytest.fixture(scope="session")
def wheels(repository, program, tmp_path_factory):
    """Every distribution, each built from its sdist."""
    folder = tmp_path_factory.mktemp("dist")
    build = [program("uv"), "build", "--quiet", "--all-packages", "--out-dir", folder]
    subprocess.run(build, cwd=repository, check=True)
    return folder


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    """An environment with pip alone. It may grow to gigabytes, so it is deleted at once."""
    environment = Environment(tmp_path_factory.mktemp("fresh"))
    yield environment
    shutil.rmtree(environment.folder)
