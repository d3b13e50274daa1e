"""A public source in words, for `miner sources list`. The docstring of an adapter's class is written for its users."""

import json
from inspect import getdoc
from typing import Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from sources.public.adapter import Adapter


def describe(adapter: type[Adapter]) -> str:
    service = adapter.service
    lines = [getdoc(adapter) or "", "", "Keys:"]
    lines += [f"  {_key(name, field, adapter)}" for name, field in adapter.model_fields.items()]
    lines.append(f"Past values get revised: {'yes' if adapter.gets_revised else 'no'}")
    lines.append(f"Terms: {adapter.terms}")
    if service.key:
        lines.append(f"It needs {service.key.variable} in the environment.")
    lines.append(f"To ask another address, set MINER_URL_{service.name.upper()}.")
    return "\n".join(lines)


def _key(name: str, field: FieldInfo, adapter: type[Adapter]) -> str:
    if name in adapter.example:
        text = f"{name}: required, such as {json.dumps(adapter.example[name])}"
    elif field.default is None:
        text = f"{name}: optional"
    else:
        text = f"{name}: by default {json.dumps(field.default, default=str)}"
    if get_origin(field.annotation) is Literal:
        text += f"; one of {', '.join(get_args(field.annotation))}"
    return text
