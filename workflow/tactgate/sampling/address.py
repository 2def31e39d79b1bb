"""Parse an endpoint's URL, and tell whether it is OpenAI's or a loopback address."""

from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from tactgate.base.errors import InputError


@dataclass(frozen=True)
class Address:
    """An address is a checked `--base-url`. Messages show only `host`: a URL may hold a secret."""

    url: str
    host: str
    is_openai: bool
    is_loopback: bool

    @classmethod
    def parse(cls, base_url: str) -> "Address":
        try:
            parts = urlsplit(base_url)
            name = parts.hostname if parts.scheme in ("http", "https") and parts.port != 0 else None
        except ValueError:
            name = None
        if name and "api-version" in parts.query.lower():
            raise InputError(
                "--base-url takes no api-version. For Azure OpenAI, end it in /openai/v1 straight "
                "after the host, and give the deployment's name as --model"
            )
        if not name or parts.query or parts.username or parts.password:
            raise InputError(
                "--base-url should look like http://127.0.0.1:8080/v1, with no password or query"
            )
        url = base_url.rstrip("/").removesuffix("/chat/completions")
        # OpenAI's regional hosts, such as eu.api.openai.com, take the same credentials.
        is_openai = parts.scheme == "https" and f".{name}".endswith(".api.openai.com")
        return cls(url, parts.netloc, is_openai, _is_loopback(name))


def _is_loopback(name: str) -> bool:
    try:
        return ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"
