"""`assetgen doctor`"""

from dataclasses import asdict

import click

from assetgen.cli.options import json_option
from assetgen.cli.output import print_json, print_table, say
from assetgen.devices.registry import requirements
from assetgen.errors import UnavailableError


@click.command("doctor")
@json_option
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """Show what is usable, what is missing, and how to get it.

    Devices are optional, so the status is 3 only if assets cannot be built.
    """
    found = requirements()
    if as_json:
        print_json({"requirements": [asdict(each) for each in found]})
    else:
        print_table(
            ["for", "requirement", "state", "detail"],
            ([each.area, each.name, "ok" if each.is_met else "missing", each.detail] for each in found),
        )
        if missing := [each for each in found if not each.is_met and each.remedy]:
            say("\n" + "\n".join(f"{each.area}, {each.name}: {each.remedy}" for each in missing))
    if not all(each.is_met for each in found if each.area == "host"):
        context.exit(UnavailableError.exit_status)
