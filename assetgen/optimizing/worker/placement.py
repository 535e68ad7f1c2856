"""Chooses the calls that run on the GPU, so that the fewest tensors cross between it and the CPU."""

from collections.abc import Collection, Hashable, Iterable

_GPU, _CPU = "GPU", "CPU"


def fewest_transfers(
    tensors: Iterable[Collection[int]], must: Collection[int], may: Collection[int]
) -> set[int]:
    """Those of the calls in `must` and `may` that go to the GPU. Where it costs nothing, a call does.

    Each of `tensors` is the calls that make or take one tensor, which crosses once unless they are all on
    one side. That makes this a minimum cut. An edge with no capacity is never cut.
    """
    import networkx  # here, since every build imports this module, and few need it

    network = networkx.DiGraph()
    network.add_nodes_from([_GPU, _CPU])
    for number, calls in enumerate(tensors):
        arriving, leaving = ("arriving", number), ("leaving", number)
        network.add_edge(arriving, leaving, capacity=1)
        for call in calls:
            side: Hashable = _GPU if call in must else call if call in may else _CPU
            network.add_edges_from([(side, arriving), (leaving, side)])
    _, (_, on_cpu) = networkx.minimum_cut(network, _GPU, _CPU)  # of all such cuts, the one nearest the CPU
    return {*must, *may} - set(on_cpu)
