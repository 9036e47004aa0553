"""How a feature declares its routes.

A handler names what it takes: `call`, a `body` or `query` model, and the path's `<parameters>`.
It returns a model, which becomes the envelope's `data`. Its docstring is the OpenAPI summary,
and its name the operation's id and the action in the audit log. An `<organization_id>` in the path
must be the caller's or `current`, and need not be taken.

    @routes.get("/events/<event_id>", needs=Permission.NAMESPACE_READ)
    def get_event(call: Call, event_id: str, query: ScopeFields) -> EventView: ...

A route that speaks another protocol takes the `request` as it came, and returns a `RawReply`. That
protocol's own specification describes it, so it is not in the OpenAPI document.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeVar

from pydantic import BaseModel

from engrain_core.storage.table import Reads

HandlerT = TypeVar("HandlerT", bound=Callable[..., BaseModel])


class RawReply(BaseModel):
    """An answer without the envelope."""

    content_type: str | None = None
    body: str | bytes = ""
    status: int = 200
    headers: dict[str, str] = {}


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    # A `Permission`, or None on a route that needs no key.
    needs: StrEnum | None
    handler: Callable[..., BaseModel]
    signature: inspect.Signature
    # Given the handler's arguments, what it will read. That is then begun with the read of the key.
    expects: Callable[..., Reads] | None = None

    @property
    def is_raw(self) -> bool:
        return self.signature.return_annotation is RawReply

    def model(self, parameter: str) -> type[BaseModel] | None:
        found = self.signature.parameters.get(parameter)
        return found.annotation if found else None


class Routes:
    def __init__(self, title: str) -> None:
        self.title = title
        self.declared: list[Route] = []
        self.plan_feature: str | None = None

    def under(self, plan_feature: str) -> "Routes":
        """Offers these routes only to organizations whose plan has the feature."""
        self.plan_feature = plan_feature
        return self

    def add(
        self,
        method: str,
        path: str,
        *,
        needs: StrEnum | None,
        expects: Callable[..., Reads] | None = None,
    ) -> Callable[[HandlerT], HandlerT]:
        def declare(handler: HandlerT) -> HandlerT:
            signature = inspect.signature(handler, eval_str=True)
            self.declared.append(Route(method, path, needs, handler, signature, expects))
            return handler

        return declare

    def get(self, path: str, *, needs: StrEnum | None) -> Callable[[HandlerT], HandlerT]:
        return self.add("GET", path, needs=needs)

    def post(
        self, path: str, *, needs: StrEnum | None, expects: Callable[..., Reads] | None = None
    ) -> Callable[[HandlerT], HandlerT]:
        return self.add("POST", path, needs=needs, expects=expects)

    def put(self, path: str, *, needs: StrEnum | None) -> Callable[[HandlerT], HandlerT]:
        return self.add("PUT", path, needs=needs)

    def patch(self, path: str, *, needs: StrEnum | None) -> Callable[[HandlerT], HandlerT]:
        return self.add("PATCH", path, needs=needs)

    def delete(self, path: str, *, needs: StrEnum | None) -> Callable[[HandlerT], HandlerT]:
        return self.add("DELETE", path, needs=needs)
