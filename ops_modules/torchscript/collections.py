"""Lists, dicts and tuples. A case that changes an input has that input compared too."""

from collections import OrderedDict

import torch
from torch import Tensor

from assetgen.cases import Asset
from assetgen.ops_modules.inputs import distinct

asset = Asset("torchscript_collection_ops")

INTS = [4, -7, 9, 0, 4, 2]
FLOATS = [0.5, -2.25, 8.0, 1.75]
WORDS = ["cat", "Dog", "ant", "cat"]
BY_NAME = {"cat": 4, "ant": -6, "dog": 2}
BY_NUMBER = {7: "cat", -2: "ant", 0: "dog"}

asset.table(
    {
        "aten::len.t": lambda items: len(items),
        "aten::__getitem__.t": lambda items: (items[1], items[-1]),
        "aten::slice.t": lambda items: (items[1:-1], items[::-2]),
        "aten::list.t": lambda items: list(items),
        "aten::copy.t": lambda items: items.copy(),
        "aten::add.t": lambda items: items + items[:2],
        "aten::mul.left_t": lambda items: items * 2,
        "aten::mul.right_": lambda items: 2 * items,
        "aten::pop.t": lambda items: (items.pop(), items.pop(1)),
        "aten::sorted.int": lambda items: sorted(items),
        "aten::count.int": lambda items: items.count(4),
        "aten::index.list_int": lambda items: items.index(9),
        "aten::__contains__.int_list": lambda items: (9 in items, 5 in items),
        "aten::eq.int_list": lambda items: (items == items[:], items == items[::-1]),
        "aten::ne.int_list": lambda items: (items != items[:], items != items[:-1]),
        "aten::sum.int": lambda items: sum(items),
        "aten::all.int": lambda items: (all(items), all(items[:3])),
        "aten::any.int": lambda items: (any(items), any(items[3:4])),
        "prim::min.self_int": lambda items: min(items),
        "prim::max.self_int": lambda items: max(items),
    },
    inputs=lambda: [INTS],
)

asset.table(
    {
        "aten::sorted.float": lambda items: sorted(items),
        "aten::sum.float": lambda items: sum(items),
        "aten::__contains__.float_list": lambda items: (0.5 in items, 0.25 in items),
        "aten::eq.float_list": lambda items: (items == items[:], items == items[::-1]),
        "prim::min.self_float": lambda items: min(items),
        "prim::max.self_float": lambda items: max(items),
    },
    inputs=lambda: [FLOATS],
)

asset.table(
    {
        "aten::sorted.str": lambda words: sorted(words),
        "aten::count.str": lambda words: words.count("cat"),
        "aten::index.list_str": lambda words: words.index("ant"),
        "aten::__contains__.str_list": lambda words: ("ant" in words, "an" in words),
        "aten::eq.str_list": lambda words: (words == words[:], words == words[::-1]),
    },
    inputs=lambda: [WORDS],
)

asset.table(
    {
        "aten::all.bool": lambda flags: (all(flags), all(flags[:1])),
        "aten::any.bool": lambda flags: (any(flags), any(flags[1:])),
    },
    inputs=lambda: [[True, False, False]],
)

asset.table(
    {
        "aten::len.Dict_str": lambda table: len(table),
        "aten::__getitem__.Dict_str": lambda table: table["ant"],
        "aten::__contains__.str": lambda table: ("ant" in table, "bee" in table),
        "aten::get.str": lambda table: (table.get("ant"), table.get("bee")),
        "aten::get.default_str": lambda table: (table.get("ant", 0), table.get("bee", 9)),
        "aten::keys.str": lambda table: list(table.keys()),
        "aten::values.str": lambda table: list(table.values()),
        "aten::items.str": lambda table: list(table.items()),
        "aten::copy.Dict_str": lambda table: table.copy(),
        "aten::setdefault.str": lambda table: (table.setdefault("ant", 0), table.setdefault("bee", 9)),
        "aten::pop.Dict_str": lambda table: table.pop("ant"),
        "aten::pop.Dict_default_str": lambda table: table.pop("bee", 9),
    },
    inputs=lambda: [BY_NAME],
)

asset.table(
    {
        "aten::len.Dict_int": lambda table: len(table),
        "aten::__getitem__.Dict_int": lambda table: table[-2],
        "aten::__contains__.int": lambda table: (7 in table, 2 in table),
        "aten::get.int": lambda table: (table.get(7), table.get(2)),
        "aten::get.default_int": lambda table: (table.get(7, "none"), table.get(2, "none")),
        "aten::keys.int": lambda table: list(table.keys()),
        "aten::values.int": lambda table: list(table.values()),
        "aten::items.int": lambda table: list(table.items()),
        "aten::pop.Dict_int": lambda table: table.pop(-2),
    },
    inputs=lambda: [BY_NUMBER],
)

asset.table(
    {
        "aten::__getitem__.Dict_float": lambda table: table[-0.25],
        "aten::keys.float": lambda table: list(table.keys()),
    },
    inputs=lambda: [{1.5: 1, -0.25: 2}],
)


# These are statements, not table rows: in TorchScript such calls do not evaluate to None.
@asset.case("aten::append.t", inputs=lambda: [INTS])
def append(items: list[int]) -> None:
    items.append(6)


@asset.case("aten::extend.t", inputs=lambda: [INTS])
def extend(items: list[int]) -> None:
    items.extend([6, -6])


@asset.case("aten::insert.t", inputs=lambda: [INTS])
def insert(items: list[int]) -> None:
    items.insert(-2, 6)


@asset.case("aten::remove.int", inputs=lambda: [INTS])
def remove_int(items: list[int]) -> None:
    items.remove(4)


@asset.case("aten::remove.str", inputs=lambda: [WORDS])
def remove_str(items: list[str]) -> None:
    items.remove("cat")


@asset.case("aten::reverse.t", inputs=lambda: [INTS])
def reverse(items: list[int]) -> None:
    items.reverse()


@asset.case("aten::clear.t", inputs=lambda: [INTS])
def clear_list(items: list[int]) -> None:
    items.clear()


@asset.case("aten::sort.int", inputs=lambda: [INTS])
def sort_int(items: list[int]) -> None:
    items.sort()


@asset.case("aten::sort.float", inputs=lambda: [FLOATS])
def sort_float(items: list[float]) -> None:
    items.sort(reverse=True)


@asset.case("aten::sort.str", inputs=lambda: [WORDS])
def sort_str(items: list[str]) -> None:
    items.sort()


@asset.case("aten::update.str", inputs=lambda: [BY_NAME])
def update_str(table: dict[str, int]) -> None:
    table.update({"bee": 9})


@asset.case("aten::update.int", inputs=lambda: [BY_NUMBER])
def update_int(table: dict[int, str]) -> None:
    table.update({2: "bee"})


@asset.case("aten::clear.str", inputs=lambda: [BY_NAME])
def clear_str(table: dict[str, int]) -> None:
    table.clear()


@asset.case("aten::clear.int", inputs=lambda: [BY_NUMBER])
def clear_int(table: dict[int, str]) -> None:
    table.clear()


@asset.case("aten::_set_item.t", "aten::Delete.t", inputs=lambda: [INTS])
def list_assignment(items: list[int]) -> None:
    items[-1] = 5
    del items[1]


@asset.case("aten::add_.t", inputs=lambda: [[distinct(2)], [distinct(3), distinct(1)]])
def list_extended_in_place(tensors: list[Tensor], more: list[Tensor]) -> None:
    tensors += more


@asset.case("aten::_set_item.str", "aten::Delete.Dict_str", inputs=lambda: [{"boxes": distinct(2, 4)}])
def dict_of_tensors(outputs: dict[str, Tensor]) -> None:
    outputs["corners"] = outputs["boxes"][:, :2]
    del outputs["boxes"]


@asset.case("aten::_set_item.int", inputs=lambda: [[3, 1, 3, -2, 1, 3]])
def histogram_in_a_dict(labels: list[int]) -> dict[int, int]:
    counts: dict[int, int] = {}
    for label in labels:
        counts[label] = counts.get(label, 0) + 1
    return counts


@asset.case("aten::_set_item.str", inputs=lambda: [[("cat", 0.5), ("ant", -1.25)]])
def dict_from_pairs(pairs: list[tuple[str, float]]) -> dict[str, float]:
    return dict(pairs)


@asset.case("aten::dict", inputs=lambda: [torch.randn(2, 3)])
def named_outputs(x: Tensor) -> dict[str, Tensor]:
    """How torchvision's segmentation models return their results."""
    outputs = OrderedDict()
    outputs["out"] = x + 1
    return outputs


@asset.case("prim::min.self_int", inputs=lambda: [["cat", "ant", "dog"], [0.5, -1.25]])
def zip_stops_at_the_shortest(names: list[str], scores: list[float]) -> list[tuple[int, str, float]]:
    rows: list[tuple[int, str, float]] = []
    for index, (name, score) in enumerate(zip(names, scores)):  # noqa: B905 (TorchScript has no `strict`)
        rows.append((index, name, score))
    return rows


@asset.case("prim::TupleIndex", inputs=lambda: [(4, -7, 9), -2])
def tuple_index(items: tuple[int, int, int], index: int) -> int:
    return items[index]


@asset.case("prim::TupleUnpack", inputs=lambda: [(distinct(2), "cat", 3)])
def tuple_unpack(row: tuple[Tensor, str, int]) -> tuple[int, str, Tensor]:
    tensor, name, count = row
    return count, name, tensor


@asset.case("prim::tolist", inputs=lambda: [torch.randint(-9, 10, (2, 3)), distinct(3)])
def tensors_to_lists(ints: Tensor, floats: Tensor) -> tuple[list[list[int]], list[float]]:
    rows: list[list[int]] = ints.tolist()
    values: list[float] = floats.tolist()
    return rows, values
