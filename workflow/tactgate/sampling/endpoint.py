"""Send one request to a chat completions endpoint, and classify its failure."""

import os
import re
import time
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from typing import Any

from tactgate.base.errors import InputError
from tactgate.importers.api.api_errors import read_error
from tactgate.sampling.address import Address
from tactgate.sampling.response import Reply, parse_body, read_reply

DEFAULT_KEY = "OPENAI_API_KEY"
NO_EXTRA = 'sampling needs an extra: pip install "tactgate[sample]"'
# Shorter keys are the stand-ins that local servers take, such as EMPTY, and may be real answers.
_SHORTEST_SECRET = 8
_JSON = "application/json"
_ABOUT_THE_KEY = re.compile("api.?key|authenticat|authoriz", re.IGNORECASE)
_NO_QUOTA = {"insufficient_quota", "billing_hard_limit_reached", "billing_not_active"}


class FailureKind(Enum):
    BUSY = auto()  # rate-limited or overloaded, which passes with time
    FAULT = auto()  # a server error, which a retry may avoid
    UNREACHABLE = auto()
    REJECTED = auto()  # a refusal of this request, which no retry changes
    DENIED = auto()  # a refusal of every request


@dataclass
class Failure(Exception):
    kind: FailureKind
    cause: str
    wait: float | None = None


class Endpoint:
    """An endpoint sends requests to one server. The API key leaves it only in a request."""

    def __init__(self, base_url: str, key_variable: str | None, timeout: float) -> None:
        self._address = address = Address.parse(base_url)
        self.host, self._timeout = address.host, timeout
        # OpenAI's key goes to any other remote host only if the user names its variable.
        trusted = address.is_openai or address.is_loopback
        self._variable = key_variable or (DEFAULT_KEY if trusted else "")
        self._key = os.environ.get(self._variable, "").strip()
        if key_variable and not self._key:
            # Its value is not shown: this is where a key gets pasted by mistake.
            raise InputError("--api-key-env should name an environment variable that is set")
        if not re.fullmatch(r"[!-~]*", self._key):
            raise InputError(f"{self._variable} has a space or a character that no key has")

    async def __aenter__(self) -> "Endpoint":
        try:
            import openai

            # This transport takes half the CPU time of the default one.
            transport = openai.DefaultAioHttpClient(follow_redirects=False)
        except (ImportError, RuntimeError):
            raise InputError(NO_EXTRA) from None
        is_openai = self._address.is_openai

        class Client(openai.AsyncOpenAI):
            @property
            def default_headers(self) -> dict[str, Any]:
                """Keep the environment's organisation, project and custom headers for OpenAI."""
                if is_openai:
                    return super().default_headers
                return {"Accept": _JSON, "Content-Type": _JSON, "User-Agent": self.user_agent}

        self._client = Client(
            base_url=self._address.url,
            api_key=self._key or "none",
            timeout=openai.Timeout(self._timeout, connect=min(self._timeout, 10)),
            max_retries=0,
            http_client=transport,
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._client.close()

    async def ask(self, request: dict[str, Any]) -> Reply:
        import openai

        asked = request.get("n", 1)
        try:
            # Ask for bytes, since the client's response models cost more time than all the rest.
            raw = await self._client.post(
                f"{self._address.url}/chat/completions", cast_to=bytes, body=request
            )
        except openai.APIStatusError as error:
            response = error.response
            wait = _retry_after(response.headers)
            return self._reply(asked, response.status_code, self._redact(response.content), wait)
        except openai.APIError as error:
            cause = self._redact(str(error.__cause__ or error).encode()).decode()
            raise Failure(FailureKind.UNREACHABLE, f"no reply from {self.host}: {cause}") from None
        return self._reply(asked, 200, self._redact(raw), None)

    def _reply(self, asked: int, status: int, raw: bytes, wait: float | None) -> Reply:
        """Read a response, or raise the failure that it stands for."""
        try:
            reply = read_reply(raw) if status in (200, 400) else None
            if reply is None:
                raise self._failure(status, raw, wait)
            if all(sample.interrupted for sample in reply.samples[:asked]):
                raise Failure(FailureKind.FAULT, f"{self.host} gave up on the request part-way")
            if all(sample.fault for sample in reply.samples):
                raise InputError(reply.samples[0].fault)
        except InputError as error:
            cause = f"{self.host} sent a response that cannot be read: {error}"
            raise Failure(FailureKind.REJECTED, cause) from None
        return reply

    def _failure(self, status: int, raw: bytes, wait: float | None) -> Failure:
        error = read_error(parse_body(raw))
        said = " ".join((error.message or raw.decode(errors="replace")).split())
        said = "".join(filter(str.isprintable, said[:400]))
        cause = f"{self.host} answered {status}{' with no choices' * (status == 200)}: {said}"
        if status == 200 and error.status:
            status = error.status  # A gateway passes on the status of the server behind it.
        if status == 402 or error.codes & _NO_QUOTA:
            return Failure(FailureKind.DENIED, f"the quota is exhausted. {cause}")
        # Some servers answer a request that has no key with 400 or 403.
        wants_key = not self._key and status in (400, 403) and _ABOUT_THE_KEY.search(said)
        if status == 401 or "invalid_api_key" in error.codes or wants_key:
            state = f"the API key in {self._variable} was refused"
            state = state if self._key else "no API key was sent"
            advice = "Name the variable that holds this server's key with --api-key-env"
            return Failure(FailureKind.DENIED, f"{state}. {advice}. {cause}")
        if status in (404, 405) or 300 <= status < 400:
            advice = "check --model, and --base-url, which usually ends in /v1 (Azure: /openai/v1)"
            return Failure(FailureKind.DENIED, f"{advice}. {cause}")
        if status in (429, 503, 529):
            return Failure(FailureKind.BUSY, cause, wait)
        if status in (200, 408, 409) or status >= 500:
            return Failure(FailureKind.FAULT, cause, wait)
        return Failure(FailureKind.REJECTED, cause)

    def _redact(self, raw: bytes) -> bytes:
        """Remove the API key. Servers quote a key that they refuse, and gateways echo requests."""
        if len(self._key) >= _SHORTEST_SECRET:
            for spelling in (self._key, self._key.replace("/", "\\/")):
                raw = raw.replace(spelling.encode(), b"[key]")
        return raw


def _retry_after(headers: Any) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    try:
        return max(0, parsedate_to_datetime(headers.get("retry-after")).timestamp() - time.time())
    except (TypeError, ValueError):
        return None
