"""Builds modules from a model config's layer specs, and validates their arguments."""

import inspect
import typing
from collections.abc import Sequence
from types import UnionType
from typing import Any, Literal

from torch import nn

import yolocs.heads  # noqa: F401  (registers the built-in heads)
from yolocs.nn.head import Head
from yolocs.nn.model_config import LayerSpec, ModelConfig
from yolocs.nn.registry import find_block
from yolocs.runtime.errors import YolocsError, make_unknown_name_error

MAX_ARGUMENT_VALUE = 65_536
"""The upper bound on the numeric arguments of built-in blocks, none of which needs a larger or a negative value."""
_ONE_HEAD_MESSAGE = "a model must have exactly one head, as its last layer"


def build_block(config: ModelConfig, layer_spec: LayerSpec, channels_in: list[int]) -> nn.Module:
    """Build the module for `layer_spec`, whose input feature maps have `channels_in` channels.

    A block without a `depth` parameter is repeated in an `nn.Sequential`.
    """
    block = find_block(layer_spec.block)
    if issubclass(block, Head):
        raise YolocsError(_ONE_HEAD_MESSAGE)
    injected = {"channels_in": channels_in if len(channels_in) > 1 else channels_in[0], "depth": layer_spec.repeats}
    copies = []
    for _ in range(1 if "depth" in inspect.signature(block).parameters else layer_spec.repeats):
        bound = _bind_and_scale(config, block, injected, layer_spec.arguments, layer_spec.keywords)
        copies.append(block(*bound.args, **bound.kwargs))
        injected["channels_in"] = bound.arguments.get("channels") or injected["channels_in"]
    return copies[0] if len(copies) == 1 else nn.Sequential(*copies)


def find_head(layer_spec: LayerSpec) -> type[Head]:
    """Return the head class that `layer_spec` names, or raise YolocsError if it names another kind of block."""
    block = find_block(layer_spec.block)
    if not issubclass(block, Head):
        raise YolocsError(_ONE_HEAD_MESSAGE)
    return block


def build_head(config: ModelConfig, layer_spec: LayerSpec, channels_in: list[int], strides: list[int]) -> Head:
    """Build the head for `layer_spec`. `channels_in` and `strides` have one entry per pyramid level."""
    head = find_head(layer_spec)
    injected = {"channels_in": channels_in, "strides": strides} | {key: config.setting(key) for key in head.graph_keys}
    bound = _bind_and_scale(config, head, injected, layer_spec.arguments[len(head.graph_keys) :], layer_spec.keywords)
    return head(*bound.args, **bound.kwargs)


def _bind_and_scale(
    config: ModelConfig, block: type, injected: dict[str, Any], arguments: Sequence[Any], keywords: dict[str, Any]
) -> inspect.BoundArguments:
    """Call `bind_arguments`, and scale any `channels` argument by the width multiple."""
    bound = bind_arguments(block, injected, arguments, keywords)
    if bound.arguments.get("channels") is not None:
        bound.arguments["channels"] = config.scale_width(bound.arguments["channels"])
    return bound


def bind_arguments(
    block: type, injected: dict[str, Any], arguments: Sequence[Any], keywords: dict[str, Any]
) -> inspect.BoundArguments:
    """Validate a layer's YAML arguments, and bind them to the constructor of `block`.

    Args:
        injected: The values that the builder supplies, by parameter name. Those that `block` lacks are ignored.
        arguments: The positional YAML arguments, which fill the remaining parameters in order.
        keywords: The YAML arguments that are given by name.
    """
    signature, annotations = inspect.signature(block), _get_annotations(block)
    free_parameters = {name: parameter for name, parameter in signature.parameters.items() if name not in injected}
    has_var_keyword = any(parameter.kind is parameter.VAR_KEYWORD for parameter in free_parameters.values())
    for name in keywords:
        if name in injected or not (name in free_parameters or has_var_keyword):
            raise make_unknown_name_error("argument", name, free_parameters)
    if not _matches_annotation(injected["channels_in"], annotations.get("channels_in")):
        expected = "one input, not several" if isinstance(injected["channels_in"], list) else "several inputs, not one"
        raise YolocsError(f"this block takes {expected}")
    try:
        bound = signature.replace(parameters=list(free_parameters.values())).bind(*arguments, **keywords)
    except TypeError as error:
        hint = "" if "channels_in" in signature.parameters else "; `channels_in` receives the input's channel count"
        raise YolocsError(f"{error}{hint}") from None
    check_range = block.__module__.startswith(("yolocs.", "torch."))
    for name, value in bound.arguments.items():
        is_variadic = free_parameters[name].kind in (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
        if not (is_variadic or _matches_annotation(value, annotations.get(name), check_range)):
            raise YolocsError(f"'{value}' is not a valid value for {name}; expressions are not evaluated")
    bound.apply_defaults()
    complete = signature.bind_partial()
    complete.arguments.update({name: (bound.arguments | injected)[name] for name in signature.parameters})
    return complete


def _get_annotations(block: Any) -> dict[str, Any]:
    """Return the type hints of the constructor of `block`, or none if they cannot be resolved."""
    try:
        return typing.get_type_hints(block.__init__)
    except (NameError, TypeError, SyntaxError):  # such as a name that is imported only for type checkers
        return {}


def _matches_annotation(value: Any, annotation: Any, check_range: bool = False) -> bool:
    """Return whether `value` has the type `annotation`, with numbers in [0, MAX_ARGUMENT_VALUE] if `check_range`.

    Only the types that YAML can hold are checked. Any other annotation, or None, accepts every value.
    """
    base_type, options = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    if base_type in (UnionType, typing.Union):
        return any(_matches_annotation(value, option, check_range) for option in options)
    if base_type is Literal:
        return value in options
    if base_type in (Sequence, list, tuple):
        item_types = [option for option in options if option is not ...] or [None]
        return isinstance(value, list | tuple) and all(
            any(_matches_annotation(item, item_type, check_range) for item_type in item_types) for item in value
        )
    if base_type in (int, float):
        return isinstance(value, int | base_type) and (not check_range or 0 <= value <= MAX_ARGUMENT_VALUE)
    return isinstance(value, base_type) if base_type in (bool, str, dict, type(None)) else True
