"""Which credentials `tactgate sample` puts in a request. The transport is a mock: none is sent."""

from pathlib import Path

import httpx2
import openai
import pytest
from loopback import refuse, vllm

from tactgate.cli.main import main

ENVIRONMENT = {
    "OPENAI_API_KEY": "made-up-key",
    "OPENAI_ADMIN_KEY": "made-up-admin",
    "OPENAI_ORG_ID": "made-up-organisation",
    "OPENAI_PROJECT_ID": "made-up-project",
    "OPENAI_CUSTOM_HEADERS": "X-Team: made-up-team",
    "OTHER_KEY": "made-up-other",
}
FOR_OPENAI = {"key", "organisation", "project", "team"}


@pytest.fixture
def sample(tmp_path, monkeypatch):
    """Run the command, and give its exit code and the secrets in the request that it built."""
    monkeypatch.chdir(tmp_path)
    Path("q.csv").write_text("item_id,question\n1,Why?\n")
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)

    def sample(url, *options, reply=None):
        values = []

        def answer(request):
            values.extend(request.headers.values())
            status, body, *_ = reply or vllm({}, 1)
            return httpx2.Response(status, json=body)

        client = httpx2.AsyncClient(transport=httpx2.MockTransport(answer), trust_env=False)
        monkeypatch.setattr(openai, "DefaultAioHttpClient", lambda **_: client)
        usual = ["q.csv", "--model", "m", "--samples", "1", "-o", "out"]
        code = main(["sample", *usual, "--base-url", url, *options])
        return code, {value.split("made-up-")[1] for value in values if "made-up-" in value}

    return sample


@pytest.mark.parametrize(
    ("url", "secrets"),
    [
        ("https://api.openai.com/v1", FOR_OPENAI),
        ("https://EU.api.openai.com/v1", FOR_OPENAI),
        ("http://127.0.0.1:8080/v1", {"key"}),
        ("http://localhost:8080/v1", {"key"}),
        ("http://[::1]:8080/v1", {"key"}),
        ("https://models.invalid/v1", set()),
        ("https://api.openai.com.invalid/v1", set()),
        ("https://models.invalid/api.openai.com/v1", set()),
        ("http://localhost.invalid/v1", set()),
        ("http://api.openai.com/v1", set()),
    ],
)
def test_openais_credentials_go_unasked_only_where_they_belong(sample, url, secrets):
    assert sample(url) == (0, secrets)


@pytest.mark.parametrize(
    ("variable", "secret"), [("OTHER_KEY", "other"), ("OPENAI_API_KEY", "key")]
)
def test_a_named_key_is_all_that_another_host_gets(sample, monkeypatch, variable, secret):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "authorization: made-up-a\nUser-Agent: made-up-b")
    assert sample("https://models.invalid/v1", "--api-key-env", variable) == (0, {secret})


@pytest.mark.parametrize("reply", [refuse(401, "Who?"), refuse(400, "Please pass a valid API key")])
def test_a_server_that_wants_a_key_is_told_of(sample, capsys, reply):
    assert sample("https://models.invalid/v1", reply=reply) == (2, set())
    said = capsys.readouterr().err
    assert "no API key was sent" in said and "--api-key-env" in said


def test_azures_older_url_is_pointed_to_the_newer(sample, capsys):
    url = "https://azure.invalid/openai/deployments/d/chat/completions?api-version=2024-10-21"
    assert sample(url) == (2, set())
    assert "/openai/v1" in capsys.readouterr().err
