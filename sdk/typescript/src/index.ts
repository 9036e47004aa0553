export type { Revision, Tuning } from "./api/adaptation.js";
export type { ApiKey, IssuedKey, KeyOptions, ListedKey, TokenIdentity } from "./api/api-keys.js";
export type {
  Artifact,
  ArtifactChange,
  ArtifactFilters,
  ArtifactType,
  NewArtifact,
} from "./api/artifacts.js";
export type { AuditEntry, AuditFilters, AuditVerification, FormerName } from "./api/audit.js";
export type {
  AgentScore,
  Anomaly,
  Approach,
  BehaviorPeriod,
  DecisionPoint,
  Flow,
  ToolSequence,
  ToolUse,
} from "./api/behavior.js";
export type { Captured, EventType, NewEvent } from "./api/capture.js";
export type { ControlGroupReport, Estimate, MeasureComparison } from "./api/control-group.js";
export type { DocumentOptions, DocumentSummary, StoredDocument } from "./api/documents.js";
export type { Erased, ErasedUser, ErasurePreview } from "./api/erasure.js";
export type { EventFilters, SessionFilters, SessionSummary, StoredEvent } from "./api/events.js";
export type { Fingerprint, TransferOptions, TransferReport } from "./api/fingerprints.js";
export type {
  Attempt,
  AttemptResult,
  Briefing,
  Goal,
  GoalOptions,
  Insight,
  Verdict,
} from "./api/goals.js";
export type { JobHealth, JobRun, SetAside } from "./api/jobs.js";
export type {
  DecayDryRun,
  DryRunOptions,
  LifecyclePolicy,
  LifecycleTerms,
} from "./api/lifecycle.js";
export type { Lineage } from "./api/lineage.js";
export type {
  Memory,
  MemoryChange,
  MemoryDryRun,
  MemoryFilters,
  MemoryPolicy,
  Profile,
  WriteOptions,
} from "./api/memories.js";
export type { MentalModel } from "./api/mental-models.js";
export type { Namespace, NamespaceProtection } from "./api/namespaces.js";
export type { Identity, Organization, Role, TeamRole } from "./api/organization.js";
export type { PackFilters, PackSummary, ToldEntry, ToldPack } from "./api/packs.js";
export type { AccessDecision, AccessQuestion, Policy, PolicyRule } from "./api/policies.js";
export type { Agent, Member } from "./api/principals.js";
export type { Pattern, Processor, Submitted } from "./api/processors.js";
export type { SecretReview } from "./api/secret-reviews.js";
export type { Team, TeamWithMembers } from "./api/teams.js";
export type { JudgedPack, PrefetchStatus } from "./api/telemetry.js";
export type {
  ConversationTurn,
  Disposition,
  Health,
  Hit,
  LearnOptions,
  LearnRun,
  Neighbourhood,
  Pack,
  PackEntry,
  Recalled,
  RecallOptions,
  Reflection,
  Section,
  SynthesizeOptions,
  UsageMetrics,
  UsageOptions,
} from "./api/types.js";
export type { User, UserFilters } from "./api/users.js";
export type {
  KeyRotation,
  Vault,
  VaultFilters,
  VaultItem,
  VaultItemFields,
  VaultMatch,
  VaultSettings,
} from "./api/vault.js";
export type { Webhook, WebhookAttempt, WebhookEvent } from "./api/webhooks.js";
export { type ClientOptions, Engrain } from "./client.js";
export type { KeySource } from "./config.js";
export {
  APIError,
  ConfigurationError,
  EngrainError,
  type ErrorCode,
  NoResponseError,
} from "./errors.js";
export type { Scope } from "./scope.js";
export { renewing } from "./tokens.js";
export type { RequestOptions } from "./transport.js";
export { type EngrainMiddleware, engrainMiddleware } from "./vercel-ai.js";
export { wrap } from "./wrapping/clients.js";
export { flush } from "./wrapping/connection.js";
export type { WrapOptions } from "./wrapping/recorder.js";
export { type Session, type SessionOptions, withSession } from "./wrapping/session.js";
