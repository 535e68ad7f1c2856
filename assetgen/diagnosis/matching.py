"""Pairs the layers of two models, which fusing, folding and quantizing have made different lists."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass

from assetgen.tracing.records import Trace, TracedLayer

# These change how a value is held, and not what it is.
_PASSES_ON = re.compile(r"(clone|contiguous|cpu|dequantize|detach|\w*dropout|quantize_per_\w+|to)$")
_CAN_BE_FUSED = re.compile(r"(batch_norm\w*|clamp|hardtanh|relu6?)$")
_FAMILIES = re.compile(r"conv|linear|addmm|batch_norm|^add|^mul")
_MOST_CANDIDATES = 64


@dataclass(eq=False)
class LayerGroup:
    """A layer, with those after it that another form of the model may have fused into it."""

    layers: list[TracedLayer]
    parents: list["LayerGroup"]

    @property
    def first(self) -> TracedLayer:
        return self.layers[0]

    @property
    def last(self) -> TracedLayer:
        return self.layers[-1]

    @property
    def only_passes_on(self) -> bool:
        return all(_PASSES_ON.match(_name(layer)) for layer in self.layers)

    @property
    def kind(self) -> tuple[object, ...]:
        name = _name(self.first)
        family = found[0].replace("addmm", "linear") if (found := _FAMILIES.search(name)) else name
        return family, *(result.shape for result in self.last.results)

    @property
    def module(self) -> str | None:
        return self.first.module


def blocks_of(trace: Trace) -> list[LayerGroup]:
    uses = Counter([*(parent for layer in trace.layers for parent in layer.parents), *trace.returned])
    blocks, by_layer = [], dict[int, LayerGroup]()
    for layer in trace.layers:
        sources = [by_layer[parent] for parent in layer.parents]
        follows = _PASSES_ON.match(_name(layer)) or _CAN_BE_FUSED.match(_name(layer))
        is_sole_use = len(sources) == 1 and uses[layer.parents[0]] == 1 and len(sources[0].last.results) == 1
        if (
            follows
            and is_sole_use
            and sources[0].last.index == layer.parents[0]
            and not sources[0].only_passes_on
        ):
            sources[0].layers.append(layer)
            by_layer[layer.index] = sources[0]
        else:
            blocks.append(LayerGroup([layer], sources))
            by_layer[layer.index] = blocks[-1]
    return blocks


def match_blocks(ours: Sequence[LayerGroup], theirs: Sequence[LayerGroup]) -> dict[LayerGroup, LayerGroup]:
    """First by module path, and then by what flows into them."""
    ours, theirs = ([block for block in blocks if not block.only_passes_on] for blocks in (ours, theirs))
    in_module, of_kind = defaultdict(list), defaultdict(list)
    for block in theirs:
        in_module[block.module, block.kind].append(block)
        of_kind[block.kind].append(block)
    our_counts = Counter((block.module, block.kind) for block in ours)
    sure = {
        key: iter(blocks) for key, blocks in in_module.items() if key[0] and len(blocks) == our_counts[key]
    }
    pairs = {block: next(sure[key]) for block in ours if (key := (block.module, block.kind)) in sure}

    taken = set(pairs.values())
    for block in ours:
        if block in pairs:
            continue
        of_kind[block.kind] = free = [each for each in of_kind[block.kind] if each not in taken]
        sources = {pairs[source] for source in _nearest_among(block, pairs)}
        alike = [each for each in free[:_MOST_CANDIDATES] if set(_nearest_among(each, taken)) == sources]
        if alike:
            pairs[block] = next((each for each in alike if each.module == block.module), alike[0])
            taken.add(pairs[block])
    return pairs


def _nearest_among(block: LayerGroup, matched: Container[LayerGroup]) -> Iterator[LayerGroup]:
    """The matched blocks from which values reach this one, through any that are not matched."""
    pending, seen = list(block.parents), set()
    while pending:
        source = pending.pop()
        if source in matched:
            yield source
        elif source not in seen:
            seen.add(source)
            pending += source.parents


def _name(layer: TracedLayer) -> str:
    return layer.operator.partition("::")[2].partition(".")[0].rstrip("_")
