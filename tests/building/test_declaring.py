import math
import sys
from pathlib import Path

import pytest
import torch

from assetgen.build.worker.sources import script_lambda
from assetgen.cases import Asset, Distribution, Tolerance
from assetgen.project.catalogue import find_assets
from assetgen.project.provenance import source_digests
from support.commands import assetgen

DECLARATION = 'from assetgen.cases import Asset\nasset = Asset("{}")\n'
ONE_CASE = 'import torch\nasset.table({"aten::neg": lambda x: -x}, inputs=lambda: [torch.randn(SIZE)])\n'


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def test_rows_are_named_after_their_first_operator():
    asset = Asset("example")
    asset.table({"aten::add.out": abs, ("prim::max.int", "aten::abs"): abs})
    asset.table({"aten::add.out": abs}, suffix="int")

    assert list(asset.cases) == ["add_out", "prim_max_int", "add_out_int"]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Asset("android"), "reserved"),
        (lambda: Asset("x_temp"), "reserved"),
        (lambda: Asset("../x"), "ASCII letters"),
        (lambda: Asset("x", platforms="android"), "list of platforms"),
        (lambda: Asset("x", needs=["gpu"]), "Unknown need 'gpu'"),
        (lambda: Asset("x").case(abs), "not an operator name"),
        (lambda: Asset("x").table({"add": abs}), "not an operator name"),
        (lambda: Asset("x").table({"aten::a.b": abs, "aten::a_b": abs}), "already has a case a_b"),
        (lambda: Asset("x").table({"aten::abs": abs}, inputs=[1]), "must be a function"),
        (lambda: Asset("x", needs=["vulkan"]).table({"aten::abs": abs}), "vulkan"),
        (lambda: Tolerance(atol=math.inf), "cannot fail"),
        (lambda: Distribution(mean=2, std=1, high=1), "between low and high"),
    ],
)
def test_a_mistake_is_refused_where_it_is_made(mistake, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mistake()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "declares no asset"),
        ("def broken(:\n", "mine.py:1 is not valid Python"),
        ("asset = Asset(NAME)\n", "must be literals"),
        ('asset = Asset("x", platforms=["watch"])\n', "Unknown platform 'watch'"),
        (DECLARATION.format("pointwise_ops"), "rename one"),
        (DECLARATION.format("x") * 2, "again"),
    ],
)
def test_a_bad_module_is_refused_before_anything_is_built(source, message):
    write("mine.py", source)

    assetgen("generate", "--module", "mine.py").assert_refused(message)


def test_a_module_saved_on_windows_reads_the_same():
    Path("mine.py").write_bytes(DECLARATION.format("mine").replace("\n", "\r\n").encode("utf-8-sig"))

    assert find_assets([Path("mine.py")])["mine"].platforms == ("android", "ios")


def test_modules_are_found_by_path_and_by_entry_point(tmp_path, monkeypatch):
    write("team/pack/__init__.py", "")
    write("team/pack/sizes.py", "SIZE = 3\n")
    write("team/pack/cases.py", "from .sizes import SIZE\n" + DECLARATION.format("by_path") + ONE_CASE)
    write("site/plugin/__init__.py", "import torch\n")
    write("site/plugin/cases.py", "SIZE = 2\n" + DECLARATION.format("by_entry_point") + ONE_CASE)
    write("site/plugin-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: plugin\nVersion: 1\n")
    write("site/plugin-1.dist-info/entry_points.txt", "[assetgen.modules]\nours = plugin.cases\n")
    write("torch/__init__.py", "raise ImportError('a PyTorch checkout is not a usable torch')\n")
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    monkeypatch.setenv("ASSETGEN_MODULES", "team")

    finished = assetgen("generate", "by_path", "by_entry_point", "--json")

    assert [(asset["name"], asset["cases"]) for asset in finished.json["assets"]] == [
        ("by_entry_point", 1),
        ("by_path", 1),
    ]
    listed = {asset["name"]: asset for asset in assetgen("list", "--json").json["assets"]}
    assert (listed["by_path"]["module"], listed["by_path"]["generated"]) == ("pack.cases", ["android", "ios"])


def test_the_source_digest_follows_own_imports_only():
    write("team/cases.py", "import numpy\nfrom shared import values\n" + DECLARATION.format("mine"))
    write("team/shared/values.py", "SIZE = 3\n")
    write("team/unrelated.py", "")

    def digest():
        return source_digests(find_assets([Path("team")]))("mine")

    first = digest()
    write("team/unrelated.py", "changed = True\n")
    Path("team/shared/values.py").write_bytes(b"SIZE = 3\r\n")
    assert digest() == first
    write("team/shared/values.py", "SIZE = 4\n")
    assert digest() != first


@pytest.mark.skipif(sys.version_info < (3, 11), reason="older Pythons record no columns")
@pytest.mark.skipif(sys.version_info < (3, 11), reason="Python records columns from 3.11 on")
def test_two_lambdas_on_one_line_are_told_apart():
    sine, cosine = (lambda x: x.sin()), (lambda x: x.cos())

    results = [script_lambda(each, "f", ["Tensor"])(torch.zeros(())) for each in (sine, cosine)]

    assert results == [0, 1]
