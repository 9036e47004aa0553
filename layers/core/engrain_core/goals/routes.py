from engrain_core.access.call import Call
from engrain_core.access.permissions import Permission
from engrain_core.access.sharing import require_may_write
from engrain_core.foundation.models import ScopeFields
from engrain_core.goals.briefing import Briefings
from engrain_core.goals.models import (
    AttemptPage,
    AttemptQuery,
    AttemptReport,
    AttemptVerdict,
    Briefing,
    DeletedGoal,
    Goal,
    GoalPage,
    GoalQuery,
    NewGoal,
)
from engrain_core.goals.reports import Reports
from engrain_core.goals.service import NO_SUCH_GOAL, Goals
from engrain_core.goals.state import GoalState
from engrain_core.recall.control_group.service import ControlGroups
from engrain_core.runtime.web.routes import Routes


def routes(goals: Goals, reports: Reports, briefings: Briefings, groups: ControlGroups) -> Routes:
    routes = Routes("Goals")

    @routes.post("/goals", needs=Permission.NAMESPACE_WRITE)
    def open_goal(call: Call, body: NewGoal) -> Goal:
        """Open a goal."""
        scope = call.scope_to_store(body)
        require_may_write(call, scope)
        goal = goals.open(scope, body)
        call.audit.about("goal", goal.id)
        return goal.view()

    @routes.get("/goals", needs=Permission.NAMESPACE_READ)
    def list_goals(call: Call, query: GoalQuery) -> GoalPage:
        """List goals, newest first."""
        return goals.page(call.scope(query), query)

    @routes.get("/goals/<goal_id>", needs=Permission.NAMESPACE_READ)
    def get_goal(call: Call, goal_id: str, query: ScopeFields) -> Goal:
        """Get a goal."""
        return _allowed(call, goals.get(call.organization, goal_id), query).view()

    @routes.delete("/goals/<goal_id>", needs=Permission.NAMESPACE_WRITE)
    def delete_goal(call: Call, goal_id: str, query: ScopeFields) -> DeletedGoal:
        """Delete a goal, its attempts, and the insights that rest on it alone."""
        goal = goals.get(call.organization, goal_id, or_deleted=True)
        goals.delete(_allowed(call, goal, query, write=True))
        return DeletedGoal(id=goal_id)

    @routes.post("/goals/<goal_id>/briefing", needs=Permission.NAMESPACE_READ)
    def brief(call: Call, goal_id: str, body: ScopeFields) -> Briefing:
        """Gather what is known that bears on a goal and its last error."""
        goal = _allowed(call, goals.get(call.organization, goal_id), body)
        reader = goal.scope.among(multi=call.namespace(goal.scope).audience == "multi")
        goal = goal.model_copy(update={"scope": reader})
        return briefings.make(goal, in_control_group=groups.withholds(call, reader))

    @routes.post("/goals/<goal_id>/attempts", needs=Permission.NAMESPACE_WRITE)
    def report(call: Call, goal_id: str, body: AttemptReport) -> AttemptVerdict:
        """Report an attempt's result, and learn whether to retry, pivot or stop."""
        goal = goals.get(call.organization, goal_id)
        return reports.take(_allowed(call, goal, body, write=True), body)

    @routes.get("/goals/<goal_id>/attempts", needs=Permission.NAMESPACE_READ)
    def list_attempts(call: Call, goal_id: str, query: AttemptQuery) -> AttemptPage:
        """List a goal's attempts, oldest first."""
        return goals.attempts(_allowed(call, goals.get(call.organization, goal_id), query), query)

    return routes


def _allowed(call: Call, goal: GoalState, fields: ScopeFields, *, write: bool = False) -> GoalState:
    call.scope_for(goal.scope, fields, NO_SUCH_GOAL, write=write)
    if write:
        require_may_write(call, goal.scope)
    call.audit.about("goal", goal.id)
    return goal
