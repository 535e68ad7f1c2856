"""The summary of coverage that several commands print."""

from assetgen.cli.output import print_table, say
from assetgen.coverage.measure import Coverage
from assetgen.text import counted


def print_levels(coverage: Coverage) -> None:
    production = coverage.production
    say(f"Coverage of {counted(len(coverage.files), 'file')} against {production.name}", "bold")
    print_table(
        ["level", ">operators", ">", ">weighted", ">", ">distinct in the files"],
        (
            [
                name,
                f"{len(level.covered):,} of {len(production.counts):,}",
                f"{level.percent:.2f}%",
                f"{level.weight:,} of {production.weight:,}",
                f"{level.weighted_percent:.2f}%",
                f"{len(level.users):,}",
            ]
            for name, level in (("present", coverage.present), ("checked", coverage.checked))
        ),
    )
