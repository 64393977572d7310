"""What the lab quotes of a job's output holds none of the credentials that the job was given."""

from types import SimpleNamespace

import pytest

from lab.components.database.component import COMPONENT
from lab.components.database.outside import OutsideDatabase
from lab.components.failures import require_success
from lab.core.endpoints import Endpoints
from lab.core.engine import JobFailedError


def test_the_error_of_a_job_that_prints_its_login_holds_no_password(tmp_path):
    database = COMPONENT.outside_endpoint(OutsideDatabase("postgresql://db/shop", "ann", "wombat/9@x"))
    log = tmp_path / "job.log"
    context = SimpleNamespace(endpoints=Endpoints("lab", {"database": database}), log=lambda _: log)

    def run():
        log.write_text(f"{database.variables['DATABASE_URL']}, wombat/9@x, pg://ann:wombat%2F9%40x@db")
        return 1

    with pytest.raises(JobFailedError) as failure:
        require_success(context, "job", run)
    assert failure.value.error == "***, ***, pg://ann:***@db"
