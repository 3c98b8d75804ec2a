"""A model on its way to the workers."""

from __future__ import annotations

import pickle
from threading import Lock
from typing import Any

import cloudpickle


class LazyPickle:
    """Travels as bytes, and is unpickled once by each worker that uses it.

    Unpickling a model builds its index. Sent directly, a model would be unpickled by the scheduler
    too, and would block each worker's event loop.
    """

    def __init__(self, pickled: bytes) -> None:
        self._pickled = pickled
        self._model: Any = None
        self._lock = Lock()

    @classmethod
    def of(cls, model: Any) -> LazyPickle:
        return cls(cloudpickle.dumps(model))

    def load(self) -> Any:
        with self._lock:
            if self._model is None:
                self._model = pickle.loads(self._pickled)
            return self._model

    def __reduce__(self) -> tuple[Any, ...]:
        return LazyPickle, (self._pickled,)

    def __sizeof__(self) -> int:
        return len(self._pickled)
