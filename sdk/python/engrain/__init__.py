"""The Python client for Engrain, memory for AI agents.

memory = Engrain(user_id="ada")
memory.capture("message", {"role": "user", "content": "I use pnpm."}, session_id="monday")
print(memory.synthesize("Which package manager?").prompt)
"""

from engrain._api.adaptation import Adjustment, PackHealth, Parameter, Revision, Tuning
from engrain._api.api_keys import ApiKey, IssuedKey, TokenIdentity
from engrain._api.artifacts import Artifact, ArtifactStatus, ArtifactType, Origin
from engrain._api.audit import AuditEntry, AuditFinding, AuditVerification, FormerName
from engrain._api.behavior import (
    AgentScore,
    Anomaly,
    Approach,
    DecisionChoice,
    DecisionPoint,
    Flow,
    Interval,
    ToolSequence,
    ToolUse,
    Transition,
)
from engrain._api.capture import Captured, CapturedBatch
from engrain._api.control_group import ControlGroupReport, Estimate, GroupMeasure, MeasureComparison
from engrain._api.documents import Document, DocumentSummary
from engrain._api.erasure import Erased, ErasedUser, ErasurePreview, Removed
from engrain._api.events import Event, SessionSummary
from engrain._api.fingerprints import (
    Difference,
    FingerprintComparison,
    FingerprintSummary,
    TransferReport,
)
from engrain._api.goals import (
    Attempt,
    Briefing,
    BriefingEntry,
    Goal,
    GoalAction,
    GoalController,
    GoalStatus,
    GoalType,
    Insight,
    Verdict,
)
from engrain._api.jobs import JobHealth, JobRun
from engrain._api.learning import ArtifactCounts, LearnRun, LearnStats, SetAside
from engrain._api.lifecycle import DecayDryRun, LifecycleMove, LifecyclePolicy
from engrain._api.lineage import Lineage, LineageEdge, LineageNode
from engrain._api.memories import (
    Candidate,
    DryRun,
    EndedSession,
    Forgotten,
    GateScores,
    Memory,
    MemoryPolicy,
    MemoryStatus,
    Profile,
)
from engrain._api.namespaces import Namespace
from engrain._api.organization import Identity, Organization
from engrain._api.packs import PackSummary, ToldEntry, ToldPack
from engrain._api.policies import AccessDecision, Policy
from engrain._api.principals import AcceptedInvitation, Agent, Member
from engrain._api.processors import (
    DateOrder,
    Pattern,
    Processor,
    ProcessorRun,
    RowProblem,
    Submitted,
)
from engrain._api.recall import (
    Budget,
    Hit,
    Neighbourhood,
    Pack,
    PackEntry,
    Recalled,
    Section,
    Source,
)
from engrain._api.reflection import Citation, Disposition, MentalModel, Reflection, ReflectionStep
from engrain._api.status import (
    EventCounts,
    Health,
    Quota,
    Usage,
    UsageBucket,
    UsageMetrics,
    UsagePeriod,
)
from engrain._api.teams import Team, TeamMember
from engrain._api.telemetry import JudgedPack, PrefetchStatus
from engrain._api.users import User
from engrain._api.vault import (
    KeyRotation,
    SecretReview,
    Vault,
    VaultItem,
    VaultItemVersion,
    VaultMatch,
)
from engrain._api.webhooks import CreatedWebhook, Webhook, WebhookAttempt, WebhookEvent
from engrain._client import AsyncEngrain, Engrain
from engrain._errors import (
    APIError,
    ConfigurationError,
    ConflictError,
    EngrainError,
    ForbiddenError,
    InvalidRequestError,
    NoResponseError,
    NotFoundError,
    PayloadTooLargeError,
    RateLimitError,
    ServerError,
    UnauthorizedError,
)
from engrain._scope import Scope
from engrain._tokens import renewing
from engrain._version import __version__
from engrain._wrapping.clients import wrap
from engrain._wrapping.connection import flush
from engrain._wrapping.session import Session

__all__ = [
    "APIError",
    "AcceptedInvitation",
    "AccessDecision",
    "Adjustment",
    "Agent",
    "AgentScore",
    "Anomaly",
    "ApiKey",
    "Approach",
    "Artifact",
    "ArtifactCounts",
    "ArtifactStatus",
    "ArtifactType",
    "AsyncEngrain",
    "Attempt",
    "AuditEntry",
    "AuditFinding",
    "AuditVerification",
    "Briefing",
    "BriefingEntry",
    "Budget",
    "Candidate",
    "Captured",
    "CapturedBatch",
    "Citation",
    "ConfigurationError",
    "ConflictError",
    "ControlGroupReport",
    "CreatedWebhook",
    "DateOrder",
    "DecayDryRun",
    "DecisionChoice",
    "DecisionPoint",
    "Difference",
    "Disposition",
    "Document",
    "DocumentSummary",
    "DryRun",
    "EndedSession",
    "Engrain",
    "EngrainError",
    "Erased",
    "ErasedUser",
    "ErasurePreview",
    "Estimate",
    "Event",
    "EventCounts",
    "FingerprintComparison",
    "FingerprintSummary",
    "Flow",
    "ForbiddenError",
    "Forgotten",
    "FormerName",
    "GateScores",
    "Goal",
    "GoalAction",
    "GoalController",
    "GoalStatus",
    "GoalType",
    "GroupMeasure",
    "Health",
    "Hit",
    "Identity",
    "Insight",
    "Interval",
    "InvalidRequestError",
    "IssuedKey",
    "JobHealth",
    "JobRun",
    "JudgedPack",
    "KeyRotation",
    "LearnRun",
    "LearnStats",
    "LifecycleMove",
    "LifecyclePolicy",
    "Lineage",
    "LineageEdge",
    "LineageNode",
    "MeasureComparison",
    "Member",
    "Memory",
    "MemoryPolicy",
    "MemoryStatus",
    "MentalModel",
    "Namespace",
    "Neighbourhood",
    "NoResponseError",
    "NotFoundError",
    "Organization",
    "Origin",
    "Pack",
    "PackEntry",
    "PackHealth",
    "PackSummary",
    "Parameter",
    "Pattern",
    "PayloadTooLargeError",
    "Policy",
    "PrefetchStatus",
    "Processor",
    "ProcessorRun",
    "Profile",
    "Quota",
    "RateLimitError",
    "Recalled",
    "Reflection",
    "ReflectionStep",
    "Removed",
    "Revision",
    "RowProblem",
    "Scope",
    "SecretReview",
    "Section",
    "ServerError",
    "Session",
    "SessionSummary",
    "SetAside",
    "Source",
    "Submitted",
    "Team",
    "TeamMember",
    "TokenIdentity",
    "ToldEntry",
    "ToldPack",
    "ToolSequence",
    "ToolUse",
    "TransferReport",
    "Transition",
    "Tuning",
    "UnauthorizedError",
    "Usage",
    "UsageBucket",
    "UsageMetrics",
    "UsagePeriod",
    "User",
    "Vault",
    "VaultItem",
    "VaultItemVersion",
    "VaultMatch",
    "Verdict",
    "Webhook",
    "WebhookAttempt",
    "WebhookEvent",
    "__version__",
    "flush",
    "renewing",
    "wrap",
]
