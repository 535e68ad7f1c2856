"""`assetgen setup`. Each module of this package is one of its commands."""

import click

from assetgen.cli.lazy_group import LazyGroup


@click.group("setup", cls=LazyGroup, package=__name__)
def command() -> None:
    """Download or build what a device needs, into the user's cache."""
