"""Words the `layers` command that explains a wrong value."""

import shlex

import click


def layers_command(*arguments: object) -> str:
    """With the options by which the present command calls its model."""
    context = click.get_current_context(silent=True)
    given = context.params if context else {}
    words = [word for each in given.get("input_files", ()) for word in ("--input", each)]
    words += [word for each in given.get("calls", ()) for word in ("--call", each)]
    words += ["--method", given["method"]] if given.get("method") else []
    return shlex.join(["assetgen", "layers", *map(str, arguments), *words])
