"""A model on its way to the workers."""

from __future__ import annotations

import pickle
from threading import Lock
from typing import Any

import cloudpickle


class Parcel:
    """Travels as bytes, and is opened once by each worker that uses it.

    Unpickling a model builds its index. A bare one would have that done by the scheduler too, and
    on the thread that a worker needs for its messages.
    """

    def __init__(self, pickled: bytes) -> None:
        self._pickled = pickled
        self._model: Any = None
        self._lock = Lock()

    @classmethod
    def of(cls, model: Any) -> Parcel:
        return cls(cloudpickle.dumps(model))

    def open(self) -> Any:
        with self._lock:
            if self._model is None:
                self._model = pickle.loads(self._pickled)
            return self._model

    def __reduce__(self) -> tuple[Any, ...]:
        return Parcel, (self._pickled,)

    def __sizeof__(self) -> int:
        return len(self._pickled)
