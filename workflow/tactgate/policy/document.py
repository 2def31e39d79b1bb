"""Define a whole policy as it is stored, and read one strictly in any released format."""

import hashlib
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec
import numpy as np
from msgspec.structs import asdict, replace

from tactgate.answers.reader import Reader
from tactgate.base.errors import InputError, error_prefix, few
from tactgate.base.limits import MAX_POLICY_BYTES
from tactgate.base.structs import Struct, from_json
from tactgate.policy.baselines import Baselines
from tactgate.policy.evaluator import StagedPolicy
from tactgate.policy.guards import GuardsOfFormat
from tactgate.policy.objectives import AnyObjective
from tactgate.policy.upgrade import upgraded
from tactgate.policy.votes import AnyVote
from tactgate.stats.candidates import Candidates, Samples

Staged = TypeVar("Staged", bound=StagedPolicy)

FORMAT: Literal[3] = 3
POLICY_FILE = "policy.json"
PROFILED = ("samples", "agreement", "support")  # the signals whose spread on dev is kept


class Spread(Struct, frozen=True):
    mean: float
    sd: float


class FitSubset(Struct, frozen=True):
    """The policy was fitted on `items` of dev's `eligible_items`, drawn with `seed`."""

    items: int
    eligible_items: int
    seed: int


class Certificate(Struct, frozen=True, omit_defaults=True):
    """A certificate reports the test of a risk limit. If that failed, it has no `accepted`."""

    certified: bool
    calibration_items: int
    accepted: int | None = None
    errors: int | None = None  # among the accepted
    items_needed: int | None = None


class Development(Struct, frozen=True):
    """This part says what the policy was fitted on, and how it did there. It decides nothing."""

    items: int
    items_sha256: str
    evidence_sha256: str
    fit: FitSubset
    split_by: Literal["item", "group"]
    d: float | None
    se: float | None
    gamma: float
    expected: dict[str, int | float | None]
    certificate: Certificate | None
    profile: dict[str, Spread]
    channel_coverage: dict[str, float]
    prints_sha256: str | None = None  # the digest of its items' content; format 1 has none
    sampling: dict[str, dict[str, Any]] = {}  # by model, the settings that drew its samples
    graded_by: Literal["verdicts"] | msgspec.UnsetType = msgspec.UNSET  # unless gold would do


class PolicyDocument(StagedPolicy, frozen=True, kw_only=True):
    format: Literal[3] = FORMAT
    answers: Reader
    comparisons: tuple[AnyVote, ...]  # votes that are scored beside the one that ships
    objective: AnyObjective
    dev: Development
    rivals: Baselines | None = None  # where dev was a pool of models

    def reading_warnings(self) -> list[str]:
        """Warn of dev's spellings that this installation reads differently from the policy's."""
        if not (changed := self.answers.misread()):
            return []
        return [
            f"This tactgate reads {len(changed):,} of the spellings that the policy was fitted on "
            f"differently, so it may decide differently: {few(changed, 10)}. Validate it again."
        ]


def parse_policy(content: bytes) -> PolicyDocument:
    """Read a policy of any released format. An unknown key, vote or feature is an error."""
    try:
        fields = msgspec.json.decode(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not a policy: invalid JSON ({error})") from None
    version = fields.get("format") if isinstance(fields, dict) else None
    if type(version) is int and version > FORMAT:
        raise InputError(f"policy format {version} needs a newer tactgate")
    with error_prefix("not a policy"):
        if type(version) is not int:
            raise InputError("it has no `format` number")
        try:
            document = from_json(upgraded(fields), PolicyDocument)
            document.answers.read("0")
            document.answers.read_texts(["0"])
            none = np.zeros(0, dtype=int)
            document.decide(empty := Candidates(Samples(none, none, [], none, {}, none)))
            if baselines := document.rivals:
                baselines.decide(empty)
            for each in (document, *(baselines.by_label.values() if baselines else ())):
                each.vote.weigh(empty, each.features)
            for vote in document.comparisons:
                vote.weigh(empty, document.features)
        except KeyError as error:
            raise InputError(f"it lacks {error}, or uses it without defining it") from None
        except (TypeError, AttributeError, IndexError) as error:
            raise InputError(f"a part has the wrong form ({error})") from None
    return document


def with_guards_of(policy: PolicyDocument, release_format: int) -> PolicyDocument:
    """Return the policy as the release of that format decided with it, which the audit needs."""

    def limited(each: Staged) -> Staged:
        return replace(each, guards=GuardsOfFormat(**asdict(each.guards), format=release_format))

    if baselines := policy.rivals:
        models = {name: limited(each) for name, each in baselines.models.items()}
        policy = replace(policy, rivals=Baselines(limited(baselines.pool), models))
    return limited(policy)


def policy_file(path: str | Path) -> Path:
    """Return the policy's file, given that file, its folder or a results folder."""
    path = Path(path).expanduser()
    if not (path / POLICY_FILE).exists() and (path / "frozen").is_dir():
        path /= "frozen"
    return path / POLICY_FILE if path.is_dir() else path


def read_policy(path: str | Path, sha256: str | None = None) -> tuple[bytes, PolicyDocument]:
    """Return a policy's bytes and parts, if it matches `sha256` or else its `.sha256` file."""
    file = policy_file(path)
    with error_prefix(file):
        try:
            with file.open("rb") as stream:
                content = stream.read(MAX_POLICY_BYTES + 1)
        except OSError as error:
            raise InputError(f"cannot read the policy ({error.strerror})") from None
        if len(content) > MAX_POLICY_BYTES:
            raise InputError(f"not a policy: over {MAX_POLICY_BYTES:,} bytes")
        expected = (_recorded_hash(file) if sha256 is None else sha256).strip().lower()
        if (actual := hashlib.sha256(content).hexdigest()) != expected:
            raise InputError(f"wrong hash: its SHA-256 is {actual}, not {expected}")
        return content, parse_policy(content)


def _recorded_hash(file: Path) -> str:
    recorded = file.with_suffix(".sha256")
    try:
        return recorded.read_text(encoding="utf-8-sig").split()[0]
    except (OSError, UnicodeError, IndexError):
        raise InputError(f"no hash to check: keep {recorded.name} beside it, or give one") from None
