"""Times one job in igraph or graph-tool, and prints the seconds. The bench command calls it."""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable


def timed(job: Callable[[], object], repeats: int) -> float:
    """Returns the median of the job's times."""
    times: list[float] = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def sample(c_in: str, c_out: str, *counts: str) -> float:
    import igraph

    sizes = [int(count) for count in counts]
    groups = range(len(sizes))
    probabilities = [[float(c_in if a == b else c_out) / sum(sizes) for b in groups] for a in groups]
    return timed(lambda: igraph.Graph.SBM(probabilities, sizes), 5)


def read(path: str) -> float:
    import igraph

    # igraph's reader has no line for an isolated node.
    with open(path) as source, tempfile.NamedTemporaryFile("w") as edges:
        edges.writelines(line for line in source if len(line.split()) == 2)
        edges.flush()
        return timed(lambda: igraph.Graph.Read_Edgelist(edges.name, directed=False), 5)


def blocks(path: str, q: str, output: str) -> float:
    """Fits q groups five times, and writes the partition with the shortest description."""
    import graph_tool.all as graph_tool
    import numpy

    graph_tool.seed_rng(1)
    numpy.random.seed(1)
    graph = graph_tool.Graph(numpy.loadtxt(path, dtype=int), directed=False)
    bounds = {"B_min": int(q), "B_max": int(q)}
    states = []
    seconds = timed(lambda: states.append(graph_tool.minimize_blockmodel_dl(graph, multilevel_mcmc_args=bounds)), 5)
    best = min(states, key=lambda state: state.entropy())
    _, groups = numpy.unique(best.get_blocks().a, return_inverse=True)
    numpy.savetxt(output, list(enumerate(groups)), "%d", ",")
    return seconds


if __name__ == "__main__":
    jobs: dict[str, Callable[..., float]] = {"sample": sample, "read": read, "blocks": blocks}
    print(jobs[sys.argv[1]](*sys.argv[2:]))
