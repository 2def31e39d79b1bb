"""`tactgate sample` draws samples for a table of questions from an endpoint."""

import argparse
import math
from collections.abc import Callable
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tactgate.answers import KINDS
from tactgate.base.errors import InputError, error_prefix
from tactgate.base.limits import MAX_SAMPLES_PER_ITEM

if TYPE_CHECKING:
    from tactgate.library.serving import Policy
    from tactgate.sampling.recipe import Message
    from tactgate.sampling.run_config import ModelSource, RunConfig

MAX_CONCURRENCY = 1_000
SETTINGS = ("temperature", "top_p", "max_tokens", "stop", "reasoning_effort")


def _number(kind: type, low: float, high: float = math.inf) -> Callable[[str], Any]:
    def number(text: str) -> Any:
        if not (low <= (value := kind(text)) <= high and value != math.inf):
            span = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:,}"
            raise argparse.ArgumentTypeError(f"must be {span}")
        return value

    return number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    some, any_count = _number(int, 1), _number(int, 0)
    add = parser.add_argument
    add("questions", type=Path, metavar="QUESTIONS", help="a table: item_id, question, maybe gold")
    many = partial(add, action="append", default=[])
    many("--base-url", required=True, metavar="URL", help="such as http://127.0.0.1:8080/v1")
    many("--model", required=True, metavar="NAME", help="as the server knows it; may be repeated")
    each = _number(int, 1, MAX_SAMPLES_PER_ITEM)
    add("--samples", type=each, metavar="K", help="for each question and model")
    add("-o", "--output", required=True, type=Path, metavar="DIR", help="the study's folder")
    many("--name", help="the `model` column's value (default: --model); tells prompts apart")
    many("--column", metavar="OURS=YOURS", help="name one column of QUESTIONS")
    key = "holds the key (default: OPENAI_API_KEY for OpenAI and loopback, and none elsewhere)"
    many("--api-key-env", metavar="VARIABLE", help=key)
    add("--policy", type=Path, metavar="FROZEN", help="draw only until it is settled, and decide")
    add("--sha256", help="the policy's hash to insist on (default: the .sha256 beside it)")
    add("--force", action="store_true", help="replace another batch, or files of other origin")

    group = parser.add_argument_group("prompt: {question} and other {columns} are filled in")
    add = group.add_mutually_exclusive_group().add_argument
    add("--prompt", default="{question}", metavar="TEXT", help="the user's message")
    add("--prompt-file", type=Path, metavar="FILE", help="the same, from a file")
    add("--messages", type=Path, metavar="FILE", help="a JSON or YAML list of role and content")
    group.add_argument("--system", metavar="TEXT", help="a system message to put first")
    literal = "a {NAME} that no column fills, to be sent as typed; may be repeated"
    group.add_argument("--literal", action="append", default=[], metavar="NAME", help=literal)

    add = parser.add_argument_group("settings: the server's own, unless given").add_argument
    add("--temperature", type=_number(float, 0), metavar="T")
    add("--top-p", type=_number(float, 0, 1), metavar="P")
    add("--max-tokens", type=some, metavar="N", help="for one sample")
    add("--stop", action="append", metavar="TEXT", help="end a sample here; may be repeated")
    add("--reasoning-effort", metavar="LEVEL")
    add("--json-schema", type=Path, metavar="FILE", help="the schema that replies must follow")
    add("--extra-body", metavar="JSON", help="more fields of the request: '{\"top_k\": 40}'")
    add("--no-logprobs", action="store_true", help="do not ask for them")
    add("--seed", type=int, help="each sample gets a seed of its own, made from this one")
    add("--allow-identical", action="store_true", help="go on though samples are all the same")
    add("--allow-model-change", action="store_true", help="go on though the model's name changes")

    add = parser.add_argument_group("pace and cost").add_argument
    add("--dry-run", action="store_true", help="count the requests, and send none")
    add("--max-requests", type=any_count, metavar="N", help="stop this run there; retries count")
    add("--max-total-tokens", type=any_count, metavar="N", help="the same, for tokens in and out")
    at_once = _number(int, 1, MAX_CONCURRENCY)
    add("--concurrency", type=at_once, default=8, metavar="N", help="requests at a time (8)")
    add("--n", type=some, default=1, help="samples a request, where the server can (1)")
    add("--timeout", type=_number(float, 0.01), default=600, metavar="SECONDS", help="(600)")

    add = parser.add_argument_group("answers").add_argument
    add("--pattern", metavar="REGEX", help="its last match, or that match's group, is the answer")
    add("--kind", choices=("auto", *KINDS), help="answers.kind in the config (default: auto)")


def run(args: argparse.Namespace) -> int:
    from tactgate.base.values import text
    from tactgate.sampling.run_messages import describe_plan, describe_run, what_next
    from tactgate.sampling.session import run_sampling

    config, policy = _run_config(args), None
    if args.policy:
        from tactgate.library.serving import Policy
        from tactgate.monitoring.apply import check_folder
        from tactgate.sampling.live import for_policy

        if args.policy.resolve().is_relative_to(config.output.resolve()):
            raise InputError(f"{config.output} is the policy's own study. Choose another -o.")
        policy = Policy.load(args.policy, args.sha256)
        config = for_policy(config, policy)
        check_folder(config.output, config.force)
        config = replace(config, decided=None if config.force else _decided(config.output, policy))
    result = run_sampling(config, args.dry_run)
    if args.dry_run:
        print(describe_plan(config, result))
        return 0
    if result.written or not result.run.error:
        print(text("\n".join(describe_run(config, result))), flush=True)
    if result.run.error:
        raise InputError(result.run.error)
    if result.run.stopping:
        return 130 if result.run.interrupted else 0
    if not result.written:
        raise InputError(f"no request succeeded. The last was of {result.run.last_failure}")
    print(_decide(policy, config) if policy else what_next(config, result))
    return 0


def _decided(folder: Path, policy: "Policy") -> frozenset[str] | None:
    """Return the items of the batch that a folder holds, if any. Another policy's is refused."""
    from tactgate.monitoring.batches import SUMMARY, BatchFolder

    if not (folder / SUMMARY).exists():
        return None
    batch = BatchFolder.read(folder)
    if batch.summary.policy_sha256 != policy.sha256:
        raise InputError(
            f"{folder} holds another batch, which a different policy decided. Give each batch a "
            "folder of its own, or pass --force to replace it"
        )
    return frozenset(batch.decisions("item_id")["item_id"].to_pylist())


def _decide(policy: "Policy", config: "RunConfig") -> str:
    from tactgate.importers.starter_config import TRAJECTORIES
    from tactgate.monitoring.apply import apply_policy
    from tactgate.monitoring.monitor_messages import batch_rows
    from tactgate.pipeline.runner.run_summary import format_rows

    folder = config.output
    traces = str(folder / TRAJECTORIES)
    summary = apply_policy(policy, traces, {"text": "text"}, folder, config.force)
    return "\n".join(format_rows(batch_rows(summary, policy.document["vote"], folder)))


def _run_config(args: argparse.Namespace) -> "RunConfig":
    from tactgate.answers.extraction.user_pattern import compiled
    from tactgate.sampling.questions import COLUMNS
    from tactgate.sampling.run_config import RunConfig
    from tactgate.sampling.run_state import RunLimits

    if not (args.samples or args.policy):
        raise InputError("say how many samples each question gets, with --samples K")
    columns = {name: column for name, _, column in (pair.partition("=") for pair in args.column)}
    if not (all(columns.values()) and columns.keys() <= set(COLUMNS)):
        raise InputError(f"--column takes OURS=YOURS, where OURS is one of {', '.join(COLUMNS)}")
    if args.pattern is not None:
        compiled(args.pattern, "--pattern")
    limits = RunLimits(**{field.name: getattr(args, field.name) for field in fields(RunLimits)})
    answers = {name: value for name in ("kind", "pattern") if (value := getattr(args, name))}
    return RunConfig(
        args.questions,
        columns,
        args.output,
        _model_sources(args),
        limits,
        args.n,
        args.seed,
        answers,
        args.force,
        frozenset(args.literal),
    )


def _model_sources(args: argparse.Namespace) -> list["ModelSource"]:
    from tactgate.base.values import label
    from tactgate.sampling.endpoint import Endpoint
    from tactgate.sampling.recipe import Recipe
    from tactgate.sampling.run_config import ModelSource

    models = args.model
    names = [label(name, "--name") or "" for name in args.name or models]
    if len(set(filter(None, names))) != len(models) or len(names) != len(models):
        raise InputError("each --model needs a name of its own: give --name once for each")
    urls, keys = (
        given * len(models) if len(given) == 1 else given
        for given in (args.base_url, args.api_key_env or [None])
    )
    if not len(urls) == len(keys) == len(models):
        raise InputError("give --base-url and --api-key-env once, or once for each --model")
    messages, body = _request(args)
    if body.get("temperature") == 0 and args.samples != 1 and not args.allow_identical:
        raise InputError(
            "at temperature 0 an item's samples are identical. Raise it, or add --allow-identical."
        )
    return [
        ModelSource(
            name,
            Recipe(model, messages, body, not args.no_logprobs),
            Endpoint(url, key, args.timeout),
            args.samples or 0,
        )
        for name, model, url, key in zip(names, models, urls, keys, strict=True)
    ]


def _request(args: argparse.Namespace) -> tuple[list["Message"], dict[str, Any]]:
    import msgspec
    import yaml

    from tactgate.base.structs import from_json
    from tactgate.sampling.recipe import Message

    def load(source: Path | str, parse: Callable[[str], Any], kind: Any) -> Any:
        """Parse and validate a file, or the text of --extra-body."""
        with error_prefix(source if isinstance(source, Path) else "--extra-body"):
            try:
                text = source.read_text("utf-8-sig") if isinstance(source, Path) else source
                return from_json(parse(text), kind)
            except (ValueError, RecursionError, msgspec.DecodeError, yaml.YAMLError) as error:
                raise InputError(" ".join(str(error).split())) from None

    if args.messages:
        parse = msgspec.json.decode if args.messages.suffix.lower() == ".json" else yaml.safe_load
        messages = load(args.messages, parse, list[Message])
    else:
        text = load(args.prompt_file, str.rstrip, str) if args.prompt_file else args.prompt
        messages = [Message("user", text)]
    if args.system:
        messages.insert(0, Message("system", args.system))
    body = {name: value for name in SETTINGS if (value := getattr(args, name)) is not None}
    if args.json_schema:
        schema = load(args.json_schema, msgspec.json.decode, dict[str, Any])
        wrapped = {"name": "answer", "strict": True, "schema": schema}
        body["response_format"] = {"type": "json_schema", "json_schema": wrapped}
    if args.extra_body:
        body |= load(args.extra_body, msgspec.json.decode, dict[str, Any])
    return messages, body
