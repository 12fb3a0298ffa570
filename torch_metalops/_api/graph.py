"""Capture and replay: `torch.metalops.Graph` and `torch.metalops.graph`."""

from .. import _C
from .streams import accelerator

new_pool = _C.new_pool


class Graph:
    """Work that is captured once and replayed many times, as `torch.cuda.CUDAGraph`."""

    def __init__(self) -> None:
        self._native: _C.Graph | None = None
        self._pool = 0

    def _captured(self) -> _C.Graph:
        if self._native is None:
            raise RuntimeError("metalops: this graph has captured nothing")
        return self._native

    def capture_begin(self, pool: int | None = None) -> None:
        """From here on, this thread's work on the current device is recorded and not run.

        With another graph's `pool()`, the two share memory, and a replay of one may overwrite the other's results.
        """
        if self._native is not None:
            raise RuntimeError("metalops: this graph already has a capture; call reset() first")
        native, pool = _C.Graph(), new_pool() if pool is None else pool
        _C.begin_capture(native, pool)
        self._native, self._pool = native, pool

    def capture_end(self) -> None:
        _C.end_capture(self._captured())

    def replay(self) -> None:
        """Queues the captured work, on the same memory."""
        _C.replay(self._captured())

    def reset(self) -> None:
        """Forgets the capture, finished or not, and lets go of its memory."""
        self._native = None

    def pool(self) -> int:
        """A token for this graph's memory, which another capture may share."""
        self._captured()
        return self._pool


class graph:  # noqa: N801
    """A context that captures into `graph`. An exception leaves the graph empty."""

    def __init__(self, graph: Graph, pool: int | None = None) -> None:
        self._graph, self._pool = graph, pool

    def __enter__(self) -> None:
        # The graph's pool can't use what the warm-up has left in the cache.
        accelerator().empty_cache()
        self._graph.capture_begin(self._pool)

    def __exit__(self, error: type[BaseException] | None, *details: object) -> None:
        if error is None:
            self._graph.capture_end()
        else:
            self._graph.reset()
