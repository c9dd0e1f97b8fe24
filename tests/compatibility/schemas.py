"""Turns a JSON Schema into facts: one for each path, and one for each value of an enum."""

import json

from migprobe.api.findings import PROBE_REASONS

PROSE = {"description", "title", "$comment", "examples", "message", "$schema", "deprecated"}
CHILDREN = {"properties", "items", "additionalProperties", "enum", "$defs", "definitions"}


def compact(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":"), default=str)


def resolved(node, root=None):
    """With each $ref replaced by what it names, and without prose."""
    root = root or node
    if isinstance(node, list):
        return [resolved(each, root) for each in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        _, section, name = node["$ref"].split("/")
        return resolved(root[section][name] | {k: v for k, v in node.items() if k != "$ref"}, root)
    kept = {}
    for key, value in node.items():
        if key == "properties":
            kept[key] = {name: resolved(child, root) for name, child in value.items()}
        elif key == "default":
            kept[key] = value
        elif key not in PROSE | {"$defs", "definitions"}:
            kept[key] = resolved(value, root)
    return kept


def of_input(path, node, named=None):
    """Whatever limits a value is on its path's line, so that a new limit changes that line.

    A part that equals one of `named` is given by that name, and not listed again.
    """
    if isinstance(node, bool):
        node = {} if node else {"not": {}}
    if name := next((name for name, each in (named or {}).items() if each == node), None):
        yield path, name
        return
    limits = {key: value for key, value in node.items() if key not in CHILDREN | {"type"}}
    if "required" in limits:
        limits["required"] = sorted(limits["required"])
    # An object is an aggregate: its default grows with its fields.
    if node.get("properties") and isinstance(default := limits.get("default"), dict):
        limits["default"] = {}
        yield from ((f"{path} default.{key}", compact(each)) for key, each in default.items())
    if "allOf" in limits:
        limits["allOf"] = len(limits["allOf"])
    if node.get("additionalProperties") is False:
        limits["closed"] = True
    kind = compact(node.get("type", "any")).replace('"', "") + " enum" * ("enum" in node)
    yield path, " ".join([kind, *(f"{key}={compact(limits[key])}" for key in sorted(limits))])
    yield from _allowed(path, node)
    for child_path, child in _children(path, node):
        yield from of_input(child_path, child, named)


def of_output(path, node, named=None):
    """Keys, types and values alone: a reader of the output is not bound by its limits."""
    options = [each for each in node.get("anyOf", [node]) if each.get("type") != "null"]
    if name := next((name for name, each in (named or {}).items() if [each] == options), None):
        yield path, name
        return
    yield path, "|".join(sorted({each.get("type", "any") for each in options}))
    for option in options:
        yield from _allowed(path, option)
        for child_path, child in _children(path, option):
            yield from of_output(child_path, child, named)


def schema_of(value):
    """For output that has no model."""
    if isinstance(value, dict):
        return {"type": "object", "properties": {k: schema_of(v) for k, v in value.items()}}
    if isinstance(value, list):
        return {"type": "array", "items": schema_of(value[0]) if value else None}
    return {"type": {str: "string", bool: "boolean"}.get(type(value), "number")}


def _allowed(path, node):
    values = node.get("enum", [node["const"]] if "const" in node else [])
    for value in ["every reason"] if values == PROBE_REASONS else values:
        yield f"{path} allows {value}", ""


def _children(path, node):
    for name, child in node.get("properties", {}).items():
        yield f"{path}.{name}", child
    for number, part in enumerate(node.get("allOf", []), 1):
        yield f"{path}({number})", part
    for key, suffix in (("items", "[]"), ("additionalProperties", ".*")):
        if isinstance(node.get(key), dict):
            yield path + suffix, node[key]
