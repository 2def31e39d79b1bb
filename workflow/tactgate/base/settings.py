"""Read a config file's settings, within limits. `config.py` checks what they say."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from tactgate.base.errors import InputError, error_prefix
from tactgate.base.limits import MAX_CONFIG_BYTES, MAX_CONFIG_DEPTH, MAX_CONFIG_VALUES


class _Loader(yaml.SafeLoader):
    """This loader refuses a repeated key, where PyYAML would silently keep the last value."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise InputError(f"line {key.start_mark.line + 1} sets {key.value!r} a second time")
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_config(path: Path) -> dict[str, Any]:
    """Return a config file's settings, not yet checked against the schema."""
    with error_prefix(path):
        try:
            if path.stat().st_size > MAX_CONFIG_BYTES:
                raise InputError(f"a config may be at most {MAX_CONFIG_BYTES:,} bytes")
            settings = yaml.load(path.read_text(encoding="utf-8-sig"), _Loader)
        except OSError as error:
            raise InputError(f"{error.strerror}; `tactgate init` writes a config") from None
        except UnicodeError:
            raise InputError("the text is not valid UTF-8; save it as UTF-8") from None
        except RecursionError:
            raise InputError(f"settings nest more than {MAX_CONFIG_DEPTH} deep") from None
        except yaml.YAMLError as error:
            raise InputError(f"not valid YAML: {' '.join(str(error).split())}") from None
        if not isinstance(settings, dict):
            raise InputError("it must hold settings, such as `trajectories: traces.parquet`")
        return bounded(settings)


def bounded(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Copy the settings without null ones, within limits, since YAML aliases can expand forever."""
    return _plain(settings, [MAX_CONFIG_VALUES])


def _plain(value: Any, budget: list[int], depth: int = 0) -> Any:
    budget[0] -= 1
    if budget[0] < 0 or depth > MAX_CONFIG_DEPTH:
        raise InputError(f"over {MAX_CONFIG_VALUES:,} values, or over {MAX_CONFIG_DEPTH} deep")
    if isinstance(value, Mapping):
        return {str(k): _plain(v, budget, depth + 1) for k, v in value.items() if v is not None}
    if isinstance(value, list | tuple):
        return [_plain(item, budget, depth + 1) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return str(value) if isinstance(value, Path) else value
