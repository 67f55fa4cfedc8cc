"""A cluster that is asked each question once, for a run that resolves two revisions against it."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any, TypeVar

from qoslint.cluster.live.client import Client, Json
from qoslint.cluster.live.cluster import LiveCluster
from qoslint.cluster.live.credentials import Access, find_access
from qoslint.model.result import RunError

T = TypeVar("T")


def recorded_cluster(kubeconfig: str | None, context: str | None) -> LiveCluster:
    client = _Recording(find_access(kubeconfig, context))
    try:
        return LiveCluster(client)
    finally:
        client.close()


class _Recording(Client):
    def __init__(self, access: Access) -> None:
        super().__init__(access)
        self._answers: dict[tuple[str, bool | None], Any] = {}

    def get(self, path: str) -> Json:
        return self._once((path, None), lambda: Client.get(self, path))

    def items(self, path: str, *, metadata_only: bool = False) -> list[Json]:
        return self._once((path, metadata_only), lambda: Client.items(self, path, metadata_only=metadata_only))

    def _once(self, question: tuple[str, bool | None], ask: Callable[[], T]) -> T:
        if question not in self._answers:
            try:
                self._answers[question] = ask()
            except RunError as refusal:
                self._answers[question] = refusal
        answer: T | RunError = self._answers[question]
        if isinstance(answer, RunError):
            raise answer
        return deepcopy(answer)
