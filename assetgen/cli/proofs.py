"""The options and the lines that `fix` and `optimize` share."""

from collections.abc import Sequence

import click

from assetgen.cli.output import say
from assetgen.compatibility.messages import Compared
from assetgen.documents.text import counted, figure
from assetgen.jobs.models.fix import RewriteEffect
from assetgen.jobs.models.proving import DeviceProof

proof_device_option = click.option(
    "--device",
    "device_ids",
    multiple=True,
    metavar="ID",
    help="A device that must give the original's outputs too; `assetgen devices` lists them. Repeatable.",
)
unproven_option = click.option(
    "--allow-unproven", is_flag=True, help="Succeed even if the outputs cannot be compared."
)


def print_rewrites(rewrites: Sequence[RewriteEffect]) -> None:
    if rewrites:
        say("Each rewrite by itself, on this machine:")
    for effect in rewrites:
        if effect.milliseconds_before is None or effect.milliseconds_after is None:
            say(f"  {effect.name}: {effect.problem}.", "yellow")
        else:
            times = change_in_time(effect.milliseconds_before, effect.milliseconds_after)
            say(f"  {effect.name}: the largest difference is {effect.worst_error:.3g}; {times}.")


def print_comparison(comparison: Compared, place: str = "") -> None:
    inputs = "with no arguments"
    if comparison.inputs != "none":
        inputs = f"on {counted(comparison.runs, f'{comparison.inputs} input')}"
    say(f"The outputs agree {inputs}{place}; the largest difference is {comparison.worst_error:.3g}.")
    if len(comparison.methods) > 1:
        say(f"That covers the methods {', '.join(comparison.methods)}.")
    for reason in comparison.not_compared:
        say(f"Not compared, and perhaps changed, is the method {reason}.", "yellow")


def print_devices(proofs: Sequence[DeviceProof]) -> None:
    for proof in (proof for proof in proofs if proof.has_passed):
        place = ", ".join(filter(None, [proof.runtime, proof.backend, proof.driver]))
        line = f"They agree on {proof.device} ({place})"
        if proof.worst_error is not None:
            line += f"; the largest difference is {proof.worst_error:.3g}"
        if proof.milliseconds is not None:
            line += f"; {change_in_time(proof.milliseconds_before, proof.milliseconds)}"
        say(f"{line}.")
        if proof.caveat:
            say(f"  {proof.caveat}", "dim")


def change_in_time(before: float | None, after: float) -> str:
    earlier = "" if before is None else f", and took {figure(before)} ms"
    return f"a call takes {figure(after)} ms{earlier}"
