import os
import shutil
import signal
import subprocess

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.dashboard.tls_proxy import behind_https
from tests.support.app import Client, message
from tests.support.aws_tools import require
from tests.support.dashboard import UNSURE, furnish
from tests.support.history import deployments
from tests.support.memories import tell
from tests.support.people import ORG
from tests.support.server import ENGRAIN, Server

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>\"'><b>{{7*7}}`"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    require(program, "The dashboard's tests need Chromium on the PATH")
    with sync_playwright() as playwright:
        opened = playwright.chromium.launch(executable_path=program, args=["--disable-quic"])
        yield opened
        opened.close()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("data"), compile_interval_seconds=1) as running:
        running.pages = furnish(running, MARKUP)
        yield running


@pytest.fixture
def page(browser):
    """Fails its test if the console has an error, or a dialog opens."""
    with browser.new_context(ignore_https_errors=True) as context:
        page = context.new_page()
        page.errors = []
        page.on("console", lambda said: said.type == "error" and page.errors.append(said.text))
        page.on("dialog", lambda dialog: (page.errors.append("a dialog"), dialog.dismiss()))
        yield page
        assert page.errors == []


def sign_in(page, server, key=None, then="", url=None):
    page.goto(f"{url or server.url}/dashboard/{then}")
    page.get_by_label("API key").fill(key or server.key)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def click(page, name, within=None):
    (within or page).get_by_text(name, exact=True).first.click()


def next_page_until(page, text):
    click(page, "Next page")
    expect(page.get_by_role("link", name="First page")).to_be_visible()
    expect(page.get_by_role("table").get_by_text(text, exact=True).first).to_be_visible()


def test_a_developer_finds_out_why_the_agent_failed_and_mends_its_lesson(page, server):
    team = {"namespace": "builds"}
    server.post(f"{ORG}/namespaces", {"name": "builds", "audience": "single"})
    tell(server, *deployments(28, **team))
    asked = {"query": "Deploy the billing service", "sessionId": "late", **team}
    server.capture(message(asked["query"], sessionId="late", **team))
    server.post("/synthesize", asked)
    failure = {"tool": "roll_out", "result": "Error: no quota", "success": False}
    tell(server, {"type": "tool_call", "sessionId": "late", "payload": failure, **team})

    sign_in(page, server, server.post("/api-keys", {"name": "d", "role": "developer"})["key"])
    page.get_by_label("Namespace").select_option(label="builds")
    click(page, "Show")
    click(page, "Behaviour")
    click(page, "28 failed")
    next_page_until(page, "deploy-0")
    click(page, "Behaviour")
    click(page, "1 failed")
    click(page, "late")
    expect(page.locator(".timeline > li > .tag")).to_have_text(["user", "pack", "tool call"])
    click(page, "The lesson and its sources")
    click(page, "Edit")
    page.get_by_role("textbox", name="Steps").fill("Call `check_quota`.\nCall `roll_out`.")
    click(page, "Save")
    click(page, "Playground")
    page.get_by_label("Ask what an agent would").fill(asked["query"])
    click(page, "Ask")
    click(page, "Helpful")
    expect(page.get_by_role("status")).to_contain_text("verdict")
    page.reload()

    mended = page.get_by_role("listitem").filter(has_text="check_quota")
    expect(mended).to_contain_text("you marked it helpful")


def test_support_corrects_exports_and_erases_a_user_by_keyboard_on_a_phone(page, server):
    def tab_to(text):
        for _ in range(60):
            page.keyboard.press("Tab")
            label = "(e => (e.labels?.[0] ?? e).textContent.trim())(document.activeElement)"
            if page.evaluate(label).startswith(text):
                return
        pytest.fail(f"no key leads to {text}")

    def go(text, typed=None):
        tab_to(text)
        if typed:
            page.keyboard.insert_text(typed)
        with page.expect_navigation():
            page.keyboard.press("Enter")

    tell(server, *(message("I live in Porto.", userId=f"customer-{n}") for n in range(30)))
    page.set_viewport_size({"width": 375, "height": 700})
    sign_in(page, server, server.post("/api-keys", {"name": "s", "role": "manager"})["key"])
    go("Users")
    expect(page.get_by_role("link", name="customer-")).to_have_count(30)
    go("Part of a user's id", "MER-27")
    go("customer-27")
    go("I live in Porto")
    tab_to("Text")
    page.keyboard.press("Control+A")
    page.keyboard.insert_text("I live in Braga.")
    go("Save")
    expect(page.get_by_role("row", name="Porto")).to_be_visible()
    go("All about")
    tab_to("Export")
    with page.expect_download() as export:
        page.keyboard.press("Enter")
    exported = export.value.path().read_text()
    assert ("Braga" in exported, "customer-26" in exported) == (True, False)
    go("Erase")
    go("Type the user's id", "customer-27")

    expect(page.get_by_role("status")).to_contain_text("has been erased")
    assert server.get("/users", search="customer-27")["users"] == []


def test_an_administrator_brings_somebody_in_behind_https_and_limits_them(page, server, tmp_path):
    for n in range(26):
        server.post("/api-keys", {"name": f"Service {n}", "role": "viewer"})
    admin = server.post("/api-keys", {"name": "a", "role": "admin"})["key"]
    with behind_https(server.port, tmp_path) as url:
        sign_in(page, server, admin, "members", url)
        assert [(c["secure"], c["httpOnly"]) for c in page.context.cookies()] == [(True, True)]
        page.get_by_role("textbox", name="Email").fill("ann@example.com")
        page.get_by_label("Name", exact=True).fill("Ann")
        click(page, "Invite")
        link = page.locator("#value").inner_text()
        assert link.startswith(url)
        click(page, "Sign out")
        page.goto(link)
        click(page, "Accept")
        ann = Client(page.locator("#value").inner_text(), server.url)
        click(page, "I have copied it. Sign in")
        expect(page.get_by_text("Signed in as developer")).to_be_visible()
        click(page, "Sign out")

        sign_in(page, server, admin, "keys", url)
        next_page_until(page, "The organization")
        page.get_by_label("Name", exact=True).fill("Only one")
        click(page, "Create")
        expect(page.locator("#value")).to_contain_text("hx_live_")
        page.reload()
        assert [k["name"] for k in server.every("/api-keys", "apiKeys")].count("Only one") == 1

        click(page, "Access")
        click(page, "Policies")
        click(page, "Add a policy")
        page.get_by_label("Name", exact=True).fill("Not Ann")
        page.get_by_label("Resource").fill("namespace:default")
        page.get_by_label("Ann", exact=True).check()
        click(page, "Save")
        click(page, "Test a decision")
        page.locator("[name=who]").select_option(label="Ann")
        click(page, "Test")
        expect(page.get_by_role("status")).to_contain_text("The policy “Not Ann” denies this")
        assert ann.error("GET", "/memories")["status"] == 403

        click(page, "Secrets")
        assert UNSURE not in page.content()
        click(page, "Not a secret…")
        click(page, "Yes, not a secret")
        expect(page.get_by_role("status")).to_contain_text("back in memory")
        assert UNSURE in str(server.every("/events", "events", userId=MARKUP))
        click(page, "Undo: it is a secret")
        expect(page.get_by_role("status")).to_contain_text("in the vault")
        assert UNSURE not in str(server.every("/events", "events", userId=MARKUP))


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 375)])
def test_every_page_fits_shows_markup_as_text_and_passes_axe(page, server, scheme, width):
    def check(name):
        found = axe.run(page).response["violations"]
        serious = [v for v in found if v["impact"] in ("serious", "critical")]
        assert [(v["id"], v["nodes"][0]["html"]) for v in serious] == [], name
        assert page.evaluate("document.documentElement.scrollWidth") <= width, name

    axe = Axe()
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(f"{server.url}/dashboard")
    check("sign-in")
    sign_in(page, server)
    showing = set()
    for name, address in server.pages.items():
        page.goto(f"{server.url}/dashboard/{address}")
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        check(name)
        assert page.locator("main img, main b, script").count() == 0, name
        showing |= {name} if "<img src=x" in page.locator("main").text_content() else set()
    assert showing >= {
        *("memories", "memory", "trends", "entity", "user", "sessions", "session", "event", "pack"),
        *("artifacts", "artifact", "comparison", "lifecycle", "fingerprints", "playground"),
        *("vaults", "vault", "secret", "members", "teams", "team", "agents", "keys"),
        *("namespaces", "policies", "policy", "audit"),
    }


def test_the_demo_opens_a_filled_dashboard(page):
    environment = os.environ | {"BROWSER": "echo opened %s"}
    command = [ENGRAIN, "demo", "--open"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as demo:
        try:
            page.goto(next(line for line in demo.stdout if line.startswith("opened")).split()[1])
            expect(page.get_by_role("link", name="All sessions")).to_be_visible()
        finally:
            demo.send_signal(signal.SIGINT)
    assert demo.returncode == 0
