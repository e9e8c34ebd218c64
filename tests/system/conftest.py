"""The fixtures that every system test may ask for. docs/development.md describes them."""

from pathlib import Path
from typing import Iterator

import pytest

from harness.certificates import Authority
from harness.database import Database
from harness.package import Package
from harness.postgres import Postgres
from harness.redis import Redis
from harness.releases import release
from harness.site import Site


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "threads: also runs against the ThreadSanitizer build")
    config.addinivalue_line("markers", "own_postgres: gets a cluster that it may stop or crash")
    config.addinivalue_line("markers", "debian_postgres: needs Debian's build or its extensions")
    config.addinivalue_line("markers", "storm: judges how long alerts take, so it runs apart")
    config.addinivalue_line("markers", "slow: left out of the usual run, to keep that short")
    config.addinivalue_line("markers", "package: tests the .deb, which it builds, and not ALERTD")


@pytest.fixture(scope="session")
def shared_postgres() -> Iterator[Postgres]:
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres(request: pytest.FixtureRequest) -> Iterator[Postgres]:
    if marker := request.node.get_closest_marker("own_postgres"):
        with Postgres(**marker.kwargs) as server:
            yield server
    else:
        yield request.getfixturevalue("shared_postgres")


@pytest.fixture
def database(postgres: Postgres) -> Iterator[Database]:
    with postgres.database() as empty:
        yield empty


@pytest.fixture
def redis() -> Iterator[Redis]:
    with Redis() as server:
        yield server


@pytest.fixture
def authority(tmp_path: Path) -> Authority:
    return Authority(tmp_path)


@pytest.fixture
def site(database: Database, redis: Redis) -> Iterator[Site]:
    with Site(database, redis) as whole:
        yield whole
        for process in whole.processes:
            print(process.transcript())  # pytest shows it if the test failed


@pytest.fixture(scope="session")
def package(tmp_path_factory: pytest.TempPathFactory) -> Package:
    return Package(tmp_path_factory.mktemp("package"))


@pytest.fixture(scope="session")
def old() -> Path:
    return release("0.2.0")
