from functools import partial

from engrain_core.dashboard.section import DashboardSection, number, values
from engrain_core.dashboard.visit import ALL_USERS, PAGE_ROWS, Json, Visit

section = DashboardSection("Behaviour", is_scoped=True)
_FLOWS_SHOWN = 6  # each is a table
_STEPS_SHOWN = 8


def _report(name: str, rows: int, visit: Visit) -> Json:
    return visit.page(f"/behavior/{name}", limit=rows, **visit.sessions_scope)


@section.page("tools", "Tools")
def tools(visit: Visit) -> Json:
    wanted = {"sort": "failures"} | visit.given("sort", "since", "until")
    return visit.page("/behavior/tools", **wanted, **visit.sessions_scope)


@section.page("flows", "Flows")
def flows(visit: Visit) -> Json:
    report = _report("flows", _FLOWS_SHOWN, visit)
    for flow in report["flows"]:
        flow["transitions"] = _from_the_start(flow["transitions"][:_STEPS_SHOWN])
    return report


def _from_the_start(commonest_first: list[Json]) -> list[Json]:
    """In the order in which the usual run reaches them."""
    left, ordered, at = list(commonest_first), [], None
    while left:
        onward = [step for step in left if step["from"] == at] or left[:1]
        ordered += onward
        left, at = [step for step in left if step not in onward], onward[0]["to"]
    return ordered


section.page("approaches", "Approaches")(partial(_report, "approaches", PAGE_ROWS))
section.page("anomalies", "Anomalies")(partial(_report, "anomalies", PAGE_ROWS))
section.page("comparison", "Agents compared")(partial(_report, "agents", PAGE_ROWS))


@section.page("control-group", "Control group", ALL_USERS)
def control_group(visit: Visit) -> Json:
    return visit.get("/control-group", **visit.given("namespace"))


@section.action("set-control-group", "Saved.", ALL_USERS)
def set_control_group(visit: Visit) -> None:
    share = values(visit.form, {"share": number})
    visit.call("PUT", "/control-group", share | visit.given("namespace"))
