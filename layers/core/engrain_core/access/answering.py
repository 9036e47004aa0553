"""What every request goes through: key, plan, permission, arguments, handler, audit."""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache
from typing import Any, cast

from pydantic import BaseModel

from engrain_core.access.call import Call
from engrain_core.access.permissions import Permission
from engrain_core.access.plans.settings import PlanFeature
from engrain_core.access.service import Credentials
from engrain_core.foundation.errors import NotFoundError, UnavailableError
from engrain_core.foundation.ids import in_era
from engrain_core.runtime.web.arguments import Request, read_arguments
from engrain_core.runtime.web.routes import Route, Routes

Authenticate = Callable[[Credentials], Call]

# Anything else in a path is the caller's own text, which the audit log must not keep.
_OUR_ID = re.compile(r"[a-z]{2,8}_[0-9a-f]{32}(_\d{1,6})?")

_LEAVE_NAMESPACES_AS_THEY_ARE = (Permission.NAMESPACE_READ, Permission.NAMESPACE_WRITE)


def answer(
    authenticate: Authenticate,
    routes: Routes,
    route: Route,
    request: Request,
    reading_ahead: Callable[[], AbstractContextManager[None]] = nullcontext,
) -> BaseModel:
    arguments, expects = cache(lambda: read_arguments(route, request)), route.expects
    credentials = Credentials(
        request.event.headers.get("authorization"),
        request.event["requestContext"]["http"].get("sourceIp", ""),
        request.id,
        (lambda call: expects(call=call, **arguments())) if expects else None,
    )
    if route.needs is None:
        wanted = {"credentials": credentials} if "credentials" in route.signature.parameters else {}
        return route.handler(**wanted, **arguments())

    with reading_ahead() if expects else nullcontext():
        call = authenticate(credentials)
        with in_era(call.era):
            return _answer_call(routes, route, request, call, Permission(route.needs), arguments)


def _answer_call(
    routes: Routes,
    route: Route,
    request: Request,
    call: Call,
    needs: Permission,
    arguments: Callable[[], dict[str, Any]],
) -> BaseModel:
    call.audit.begin(route.handler.__name__, request.id).about(*_resource(routes, request))
    try:
        if request.path.get("organization_id") not in (None, "current", call.organization):
            raise NotFoundError("There is no organization with this id.")
        call.require(needs)
        if needs not in _LEAVE_NAMESPACES_AS_THEY_ARE:
            call.read_namespaces_anew()
        if routes.plan_feature:
            call.require_feature(cast(PlanFeature, routes.plan_feature))
        result = route.handler(call=call, **arguments())
    except Exception as error:
        with suppress(UnavailableError):  # the first error says more
            call.audit.close(error)
        raise
    # Before the answer leaves: what cannot be audited is not shown.
    call.audit.close()
    return result


def _resource(routes: Routes, request: Request) -> tuple[str, str | None]:
    """What the audit entry is about, unless the handler says otherwise."""
    named = [(name, value) for name, value in request.path.items() if name != "organization_id"]
    if not named:
        return routes.title.lower(), None
    name, value = named[-1]
    return name.removesuffix("_id"), value if _OUR_ID.fullmatch(value) else None
