"""Cases whose target is used in a loop, which a wrong result may make endless."""

from assetgen.cases import Asset

asset = Asset("loops")


@asset.case("aten::sub.int", inputs=lambda: [3])
def counts_down(left: int) -> int:
    steps = 0
    while left > 0:
        left, steps = left - 1, steps + 1
    return steps


@asset.case("aten::append.t", inputs=lambda: [3])
def fills_a_list(length: int) -> list[int]:
    items = [7]
    while len(items) < length:
        items.append(length)
    return items


@asset.case("aten::mul.int", inputs=lambda: [3_000])
def uses_only_the_last_of_many(count: int) -> int:
    product = 0
    for index in range(count):
        product = index * count
    return product


@asset.case("aten::mul.int", inputs=lambda: [3_000])
def uses_none_of_many(count: int) -> int:
    return len([index * count for index in range(count)])
