"""Everything public has a docstring with its parameters and an example."""

import inspect
import re

import pytest

import tactgate
import tactgate.answers

EXPORTED = {
    name: value
    for module in (tactgate, tactgate.answers)
    for name in module.__all__
    if inspect.isfunction(value := getattr(module, name)) or inspect.isclass(value)
}
MEMBERS = {
    f"{name}.{member}": getattr(value, member)
    for name, value in EXPORTED.items()
    for member in vars(value)
    if not member.startswith("_")
}
CALLABLES = EXPORTED | {name: value for name, value in MEMBERS.items() if callable(value)}
PROPERTIES = {name: value for name, value in MEMBERS.items() if isinstance(value, property)}


@pytest.mark.parametrize("name", CALLABLES)
def test_a_public_callable_lists_its_parameters_and_has_an_example(name):
    value = CALLABLES[name]
    text = inspect.cleandoc(value.__doc__ or "")
    assert re.search(r"^Example:\n +>>> ", text, re.MULTILINE)
    if value is not tactgate.InputError:  # An exception has no signature.
        listed = re.findall(r"^    \**(\w+): ", text, re.MULTILINE)
        assert set(inspect.signature(value).parameters) - {"self"} <= set(listed)


@pytest.mark.parametrize("name", PROPERTIES)
def test_a_public_property_has_a_docstring(name):
    assert PROPERTIES[name].__doc__
