import json

import pytest

from support.pages import publish, read_page


@pytest.fixture
def standing(project):
    """The answer, the exit code and the reasons, once `status`, the site, its badge and status.json all agree."""

    def agreed(*flags):
        status, site = project.cli("status", "--json", *flags), publish(project, *flags)
        answer = status.json["answer"]
        assert status.json == json.loads((site / "status.json").read_text())
        assert status.code == status.json["exit_code"] == project.cli("status", *flags).code
        assert answer in read_page(site / "index.html").text and answer.lower() in (site / "badge.svg").read_text()
        return answer, status.code, status.json["reasons"]

    return agreed
