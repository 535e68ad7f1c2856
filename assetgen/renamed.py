"""The names that earlier releases had, each of which can still be imported."""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

# From an old module to the present one.
MODULES = {
    "assetgen.cache": "assetgen.system.cache",
    "assetgen.cancellation": "assetgen.system.cancellation",
    "assetgen.catalogue": "assetgen.project.catalogue",
    "assetgen.compatibility.trial": "assetgen.compatibility.context",
    "assetgen.files": "assetgen.system.files",
    "assetgen.memo": "assetgen.system.memo",
    "assetgen.operations.apart": "assetgen.tui.data.background",
    "assetgen.operations.examination": "assetgen.tui.data.file_summary",
    "assetgen.operations.failure": "assetgen.tui.data.failure",
    "assetgen.operations.graph_pages": "assetgen.tui.data.graph_pages",
    "assetgen.operations.operator_table": "assetgen.tui.data.operator_table",
    "assetgen.operations.overview": "assetgen.tui.data.overview",
    "assetgen.operations.review": "assetgen.tui.data.review",
    "assetgen.operations.run_history": "assetgen.tui.data.run_history",
    "assetgen.processes": "assetgen.system.processes",
    "assetgen.provenance": "assetgen.project.provenance",
    "assetgen.runs.documents": "assetgen.documents.json_files",
    "assetgen.storage.likeness": "assetgen.storage.equivalence",
    "assetgen.text": "assetgen.documents.text",
    "assetgen.workers": "assetgen.system.workers",
    "assetgen.workspace": "assetgen.project.workspace",
    "assetgen.yaml_files": "assetgen.documents.yaml_files",
}
# For a present module, from an old name in it to the present one.
NAMES = {
    "assetgen.asset.expected": {"Comparison": "OutputComparison"},
    "assetgen.bench.baseline": {"Change": "SpeedChange"},
    "assetgen.build.messages": {"Request": "BuildRequest"},
    "assetgen.compatibility.context": {"Subject": "ModelFacts", "Trial": "CheckContext"},
    "assetgen.compatibility.dataflow": {"Value": "TracedValue"},
    "assetgen.coverage.comparison": {"Change": "LevelChange", "Comparison": "CoverageComparison"},
    "assetgen.coverage.production": {"Census": "OperatorCounts"},
    "assetgen.coverage.tables": {"Page": "CoveragePage", "Table": "ReportTable"},
    "assetgen.devices.android.store": {"Entry": "RemoteFile", "Store": "RemoteStore"},
    "assetgen.devices.inventory": {"Listing": "DeviceListing"},
    "assetgen.graphs.diff": {"Difference": "GraphDifference"},
    "assetgen.graphs.host": {"Request": "GraphRequest"},
    "assetgen.graphs.listing": {"Kind": "GraphKind", "Listing": "GraphListing", "Subject": "ChosenMethod"},
    "assetgen.operations.coverage": {"Survey": "CoverageResult", "survey_coverage": "measure_targets"},
    "assetgen.operations.ir": {"Comparison": "GraphComparison"},
    "assetgen.project.catalogue": {"Entry": "DeclaredAsset"},
    "assetgen.ptl.flat_tables": {"Table": "FlatTable"},
    "assetgen.ptl.inert": {"Call": "PickledCall"},
    "assetgen.storage.difference": {"Difference": "AssetDifference"},
    "assetgen.storage.equivalence": {"Likeness": "Equivalence"},
    "assetgen.storage.verify": {"Finding": "StorageFinding", "Kind": "FileState"},
    "assetgen.tui.data.background": {"Reader": "BackgroundReader", "apart": "background_reader"},
    "assetgen.tui.data.file_summary": {"Examination": "FileSummary", "examine_files": "summarize_files"},
    "assetgen.tui.data.graph_pages": {"Page": "GraphPage"},
    "assetgen.tui.data.overview": {"survey_assets": "read_overview"},
    "assetgen.tui.data.run_history": {"History": "RunHistory"},
    "assetgen.tui.panes.assets.tree": {"Node": "TreeRow"},
    "assetgen.tui.panes.graphs.listing": {"Listing": "GraphView"},
    "assetgen.tui.panes.storage.history": {"History": "RevisionHistory"},
}


class _MovedModuleLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        sys.modules[self.name] = importlib.import_module(MODULES[self.name])


class _OldNamesLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        for old, new in NAMES[self.name].items():
            setattr(module, old, getattr(module, new))


class OldNameFinder:
    """An import hook, so that no module has to know what it used to be called."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name in MODULES:
            return ModuleSpec(name, _MovedModuleLoader(name, __file__))
        spec = PathFinder.find_spec(name, path) if name in NAMES else None
        if spec and spec.origin:
            spec.loader = _OldNamesLoader(name, spec.origin)
        return spec
