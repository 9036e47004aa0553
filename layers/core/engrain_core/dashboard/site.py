"""Answers a browser: sign-in, the forms' tokens, routing, and refusals."""

import hmac
import secrets
from contextlib import suppress
from http import HTTPStatus
from importlib.resources import files
from urllib.parse import parse_qsl, urlencode

from engrain_core.access.sign_ins import LIFETIME, SignIns
from engrain_core.dashboard.names import Names
from engrain_core.dashboard.pages import SECTIONS
from engrain_core.dashboard.rendering import render
from engrain_core.dashboard.responses import cookie, redirect, response, set_cookie
from engrain_core.dashboard.section import Download, NewSecret, Page, ShownValue
from engrain_core.dashboard.visit import COOKIE, ROOT, Json, RefusedError, Visit
from engrain_core.dashboard.wording import in_plain_words
from engrain_core.foundation.errors import EngrainError, UnauthorizedError
from engrain_core.foundation.ids import digest
from engrain_core.foundation.log import describe, logger
from engrain_core.runtime.web.api import Api
from engrain_core.runtime.web.envelope import STATUS_OF_CODE

_ASSETS = {"style.css": "text/css", "icon.svg": "image/svg+xml"}
_PAGES = {name: page for section in SECTIONS for name, page in section.pages.items()}
_ACTIONS = {name: action for section in SECTIONS for name, action in section.actions.items()}
# Carries a new secret through one redirect. The page that shows it deletes it.
_ONCE_COOKIE, _ONCE_PATH, _ONCE_SECONDS = "engrain_once", f"{ROOT}/once", 60
_CLOSED_OR_MISSING = (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)
_TITLES = {403: "This is not open to you", 404: "Not found", 500: "Something went wrong"}


class Site:
    def __init__(self, api: Api, sign_ins: SignIns) -> None:
        self._api = api
        self._sign_ins = sign_ins
        self._assets = {n: (files(__package__) / "static" / n).read_text("utf-8") for n in _ASSETS}
        self._edition = digest(*self._assets.values())[:12]

    def handle(self, event: Json) -> Json:
        name = event["rawPath"].removeprefix(ROOT).strip("/")
        if name in _ASSETS:
            # Pages ask for them by their edition.
            caching = {"Cache-Control": "public, max-age=31536000, immutable"}
            return response(200, self._assets[name], _ASSETS[name], caching)
        visit = Visit(self._api, event, cookie(event, COOKIE) or secrets.token_urlsafe(32))
        try:
            is_post = event["requestContext"]["http"]["method"] == "POST"
            return self._act(visit, name) if is_post else self._show(visit, name)
        except RefusedError as error:
            return self._refuse(visit, name, error.status, error.message)
        except EngrainError as error:
            return self._refuse(visit, name, STATUS_OF_CODE[error.code], error.message)
        except Exception as error:
            request = visit.credentials.request_id
            logger.error("Request %s failed: %s", request, describe(error))
            message = f"Internal error. The server's log has it under {request}."
            return self._refuse(visit, name, 500, message)

    def _show(self, visit: Visit, name: str) -> Json:
        if name == "enter":
            token = self._sign_ins.redeem(visit.query.get("ticket", ""), visit.credentials)
            return redirect(ROOT, _signed_in(visit, token))
        if name == "join":
            return self._html(visit, 200, "join", {"title": "Join Engrain"})
        if name == "once":
            value, back = cookie(visit.event, _ONCE_COOKIE), _address(visit.query.get("back", ""))
            context = _frame(visit) | {"title": "Shown once", "value": value, "back": back}
            return self._html(visit, 200, "once", context, _once(visit, ""))
        if not name:
            return self._page(visit, next(tab for s in SECTIONS for tab in s.tabs_for(visit)))
        if name not in _PAGES:
            raise RefusedError(404, "There is no such page.")
        return self._page(visit, _PAGES[name])

    def _page(self, visit: Visit, page: Page, refusal: RefusedError | None = None) -> Json:
        if not visit.may(page.needs):
            raise RefusedError(403, f"The role {visit.me['role']} may not see this page.")
        action = _ACTIONS.get(visit.query.get("done", ""))
        context: Json = {"page": page, "me": visit.me, "notice": action and action.done}
        try:
            if page.section.is_scoped:
                _require_namespace(visit, visit.scope.get("namespace"))
            context |= page.load(visit)
        except RefusedError as error:
            is_bad_choice = page in page.section.tabs and error.status in _CLOSED_OR_MISSING
            if error.status != HTTPStatus.BAD_REQUEST and not is_bad_choice:
                raise
            # The forms that asked for it are shown alone, so that something else can be chosen.
            refusal, context["is_unanswered"] = error, True
        if refusal:
            context |= {"problem": in_plain_words(refusal.message), "notice": None}
        return self._html(visit, refusal.status if refusal else 200, page.name, context)

    def _act(self, visit: Visit, name: str) -> Json:
        if not hmac.compare_digest(visit.files.get("csrf", b""), visit.csrf.encode()):
            raise RefusedError(403, "The form has expired. Go back, reload it, and try again.")
        if name == "sign-in":
            token = self._sign_ins.open(visit.form.get("key", ""), visit.credentials)
            return redirect(_back(visit), _signed_in(visit, token))
        if name == "sign-out":
            with suppress(UnauthorizedError):
                self._sign_ins.close(visit.credentials)
            return redirect(ROOT, _signed_in(visit, ""))
        if name == "join":
            invitation = {"invitation": visit.form.get("invitation", "").strip()}
            key = visit.call("POST", "/invitations/accept", invitation)["apiKey"]
            return redirect(f"{_ONCE_PATH}?joined=true", _once(visit, key))
        if name not in _ACTIONS:
            raise RefusedError(404, "There is no such form.")
        try:
            return self._run(visit, name)
        except RefusedError as refusal:
            return self._form_again(visit, refusal)

    def _run(self, visit: Visit, name: str) -> Json:
        # First, because a result may be shown only once, and nothing must fail after it is made.
        me = visit.me
        _require_namespace(visit, visit.form.get("namespace"))
        _require_namespace(visit, visit.scope.get("namespace"))
        match _ACTIONS[name].run(visit):
            case Download(file, content_type, text):
                saved = {"Content-Disposition": f'attachment; filename="{file}"'}
                return response(200, text, content_type, saved)
            case NewSecret(value, key_id):
                if key_id == me["keyId"]:
                    with suppress(EngrainError):  # the key is shown all the same, and can sign in
                        self._sign_ins.follow(visit.token, value)
                onward = urlencode({"back": _back(visit)})
                return redirect(f"{_ONCE_PATH}?{onward}", _once(visit, value))
            case ShownValue(value):
                context = {"me": me, "title": "Revealed", "value": value, "back": _back(visit)}
                return self._html(visit, 200, "revealed", context)
            case address:
                return redirect(_address(address or visit.form.get("back", ""), done=name))

    def _form_again(self, visit: Visit, refusal: RefusedError) -> Json:
        """The page that the form stood on, with what was typed and what is wrong with it."""
        path, _, query = visit.form.get("here", "").partition("?")
        page = _PAGES.get(path.removeprefix(f"{ROOT}/"))
        if page is None or refusal.status == HTTPStatus.UNAUTHORIZED:
            raise refusal
        event = visit.event | {"rawQueryString": query, "body": ""}
        try:
            return self._page(Visit(self._api, event, visit.token, visit.form), page, refusal)
        except RefusedError:
            raise refusal from None

    def _refuse(self, visit: Visit, name: str, status: int, message: str) -> Json:
        if name == "join":
            context = {"title": "Join Engrain", "problem": in_plain_words(message)}
            return self._html(visit, status, "join", context)
        if status != HTTPStatus.UNAUTHORIZED:
            title = _TITLES.get(status, "That did not work")
            context = {"title": title, "problem": in_plain_words(message), "back": _back(visit)}
            return self._html(visit, status, "refusal", _frame(visit) | context)
        # A browser logs any other status as an error, and not being signed in is none.
        is_attempt = name in ("sign-in", "enter")
        here = f"{ROOT}/{name}?{urlencode(visit.query)}" if name in _PAGES else _back(visit)
        told = message if "Bearer" not in message else "That is not an API key."
        context = {"title": "Sign in", "problem": told * is_attempt, "back": here}
        return self._html(visit, status if is_attempt else 200, "sign-in", context)

    def _html(
        self, visit: Visit, status: int, template: str, context: Json, headers: Json | None = None
    ) -> Json:
        shared = {
            "visit": visit,
            "names": Names(visit),
            "sections": SECTIONS,
            "pages": _PAGES,
            "actions": _ACTIONS,
            "edition": self._edition,
        }
        fresh = {} if cookie(visit.event, COOKIE) else _signed_in(visit, visit.token)
        return response(status, render(template, context | shared), "text/html", headers or fresh)


def _frame(visit: Visit) -> Json:
    """The navigation, for a page that is shown without it if need be."""
    with suppress(RefusedError):
        return {"me": visit.me}
    return {}


def _require_namespace(visit: Visit, named: str | None) -> None:
    """The API would take a mistyped name for a new namespace."""
    if named and named not in (*visit.namespaces, *visit.namespaces.values()):
        raise RefusedError(400, "There is no such namespace, or it is closed to you.")


def _signed_in(visit: Visit, token: str) -> Json:
    return set_cookie(visit.event, COOKIE, token, ROOT, LIFETIME.total_seconds())


def _once(visit: Visit, value: str) -> Json:
    return set_cookie(visit.event, _ONCE_COOKIE, value, _ONCE_PATH, _ONCE_SECONDS)


def _back(visit: Visit) -> str:
    return _address(visit.form.get("back", ""))


def _address(named: str, **more: str) -> str:
    """The page that a form names. It is rebuilt from its parts, so it cannot lead elsewhere."""
    path, _, query = named.partition("?")
    name = path.removeprefix(f"{ROOT}/")
    given = urlencode({n: v for n, v in parse_qsl(query) if n != "done"} | more)
    return (f"{ROOT}/{name}" if name in _PAGES else ROOT) + (f"?{given}" if given else "")
