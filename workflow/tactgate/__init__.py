"""Pick which sampled answer to ship and when to send it to a person.

`fit` makes a policy, `Policy` serves one, and `settle` draws samples until it can decide. Each name
loads on first use, so that workflow jobs import only what they need.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .base.errors import InputError
    from .library.in_memory_fit import Fit, fit
    from .library.serving import Decision, Policy
    from .library.settling import settle, settle_async
    from .stats.discrimination import item_discrimination

__all__ = [
    "Decision",
    "Fit",
    "InputError",
    "Policy",
    "fit",
    "item_discrimination",
    "settle",
    "settle_async",
]

_MODULES = {
    "Decision": ".library.serving",
    "Fit": ".library.in_memory_fit",
    "fit": ".library.in_memory_fit",
    "InputError": ".base.errors",
    "Policy": ".library.serving",
    "item_discrimination": ".stats.discrimination",
    "settle": ".library.settling",
    "settle_async": ".library.settling",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
