"""Takes the manual's pages apart."""

import re

import yaml

from support import REPOSITORY

PAGES = [REPOSITORY / "README.md", REPOSITORY / "CHANGELOG.md", *sorted(REPOSITORY.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def workflows(page):
    return [block for block in blocks(page, "yaml") if "\njobs:" in block]


def commands(page):
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    for workflow in map(yaml.safe_load, workflows(page)):
        if workflow.get("name") == "Nightly":  # it takes several machines, as tests/runs/test_nights.py plays
            continue
        lines += [step.get("run", "") for job in workflow["jobs"].values() for step in job["steps"]]
    return [line.partition("  #")[0].strip() for line in lines if line.startswith("assetgen")]
