"""Goals, their attempts, and the insights that come of them."""

from datetime import timedelta

from engrain_core.goals.briefing import Briefings
from engrain_core.goals.export import GoalSections
from engrain_core.goals.insights import Insights
from engrain_core.goals.reports import Reports
from engrain_core.goals.routes import routes
from engrain_core.goals.service import Goals
from engrain_core.goals.settings import GoalSettings
from engrain_core.goals.store import GoalStore
from engrain_core.memories.feature import MemoriesFeature
from engrain_core.recall.feature import RecallFeature
from engrain_core.runtime.feature import Context, Erase, Feature
from engrain_core.runtime.jobs.service import Job
from engrain_core.vault.feature import VaultFeature

_PARTITIONS = (
    "{org}/goal/* {org}/goals {org}/goal-claim/* {org}/{ns}/sightings/* backlog/insights/*"
)


def build_goals(
    context: Context,
    settings: GoalSettings,
    vault: VaultFeature,
    memories: MemoriesFeature,
    recall: RecallFeature,
) -> Feature:
    table, clock, tuning = context.ports.table, context.ports.clock, settings.goal_tuning()
    store, model = GoalStore(table), context.language_model if tuning.generalize else None
    insights = Insights(table, store, memories.service, tuning.max_insights)
    goals = Goals(table, insights, vault.redactor, clock, tuning)
    reports = Reports(table, goals, insights, vault.redactor, model, clock)
    briefings = Briefings(store, insights, memories.service, recall.service, tuning)
    # A report publishes its own insight. The job picks up after one that died.
    job = Job(insights.run, insights.tenants, timedelta(minutes=5), before_compiling=True)
    return Feature(
        routes=[routes(goals, reports, briefings, recall.groups).under("goals")],
        jobs={"insights": job},
        partitions=_PARTITIONS.split(),
        erase=Erase(
            owner=[goals.erase_owner],
            organization=[goals.erase_organization],
            counted={"goals": store.owned},
            recheck={"goal": goals.sweep},
        ),
        sections=GoalSections(table).sections,
    )
