/** What the main loop's methods take and return. The server's times are ISO 8601 text. */

import type { Scope } from "../scope.js";
import type { ArtifactType } from "./artifacts.js";

export type Section = "procedures" | "failures" | "decisions" | "facts" | "causal" | "context";

/** A bare date, such as "2026-03-04", stands for the whole of its day. */
export interface Period {
  since?: Date | string;
  until?: Date | string;
}

/** As a filter, a memory must have all of the tags and all of the values. */
export interface Labels {
  tags?: string[];
  metadata?: Record<string, unknown>;
}

export interface SearchScope extends Scope, Labels {
  /** Read across users. This needs a role that may. */
  allUsers?: boolean;
  /** Keep to the memories of `agentId`. */
  onlyAgent?: boolean;
}

export interface ConversationTurn {
  role: string;
  /** Text, or a list of content parts. */
  content: string | object[];
}

export interface SynthesizeOptions extends SearchScope {
  /** The turns before the query, oldest first. */
  conversation?: ConversationTurn[];
  /** The names of the tools that the agent has. */
  tools?: string[];
  maxTokens?: number;
  sections?: Section[];
  minConfidence?: number;
  includeProvenance?: boolean;
}

export interface PackEntry {
  section: Section;
  content: string;
  /** Of a turn. Only the first of a conversation has it in its `content`. */
  day?: string;
  /** The user's own standing instruction. Every other entry is only reference. */
  instruction?: boolean;
  confidence: number;
  provenance?: {
    sourceType: "artifact" | "memory" | "event";
    sourceId: string;
    artifactType?: ArtifactType | null;
    evidenceCount?: number | null;
  }[];
}

/** Context for one query, within a token budget. */
export interface Pack {
  packId: string;
  /** The entries as one text for a model. Empty if there are none. */
  prompt: string;
  /** Changes when something is forgotten or corrected. Stop showing packs of another revision. */
  revision: number;
  /** Its session gets no lessons. */
  controlGroup: boolean;
  entries: PackEntry[];
  budget: {
    limit: number;
    used: number;
    compressionRatio: number;
    entriesIncluded: number;
    entriesDropped: number;
  };
  /** What the server had to do without, such as its `index`, or a `backlog` of recent events. */
  degraded?: string[];
}

export interface RecallOptions extends SearchScope, Period {
  limit?: number;
  kinds?: string[];
  maxTokens?: number;
  explain?: boolean;
}

/** A memory or an artifact that matches a query. */
export interface Hit {
  id: string;
  kind: string;
  type: string;
  content: string;
  score: number;
  timestamp: string;
  speaker?: string | null;
  sourceEventIds: string[];
  explain?: Record<string, unknown> | null;
}

export interface Recalled {
  /** Best first. */
  results: Hit[];
  degraded?: string[];
}

/** An answer from memory. With no citations, memory does not say. */
export interface Reflection {
  answer: string;
  mode: "extractive" | "llm";
  citations: Pick<Hit, "id" | "kind" | "content" | "timestamp" | "sourceEventIds">[];
  /** What the server had to do without, such as its `index`, or a `backlog` of recent events. */
  degraded?: string[];
}

export interface LearnOptions {
  /** Compile everything again. */
  full?: boolean;
  minPatternStrength?: number;
  artifactTypes?: ArtifactType[];
  /** After this no further request is made: the status is "partial", and the server goes on. */
  maxWaitMs?: number;
}

export interface LearnRun {
  runId: string;
  status: "completed" | "partial" | "failed";
  artifacts: {
    created: number;
    updated: number;
    unchanged: number;
    byType: Record<string, number>;
  };
  stats: { memoriesProcessed: number; patternsFound: number; compilationMs: number };
}

export interface Health {
  status: "ok" | "degraded";
  version: string;
  checks: Record<string, string>;
  notes: string[];
}

export interface UsageOptions {
  period?: "1h" | "6h" | "24h" | "7d" | "30d" | "90d";
  granularity?: "minute" | "hour" | "day";
}

export interface UsageMetrics {
  period: { start: string; end: string; granularity: string };
  usage: { events: { total: number; ingested: number; duplicates: number; errors: number } };
  /** For this calendar month. */
  quota: { plan: string; eventsUsed: number; eventsRemaining: number };
}

/** How reflect weighs evidence in a namespace. Each is from 1 to 5. */
export type Disposition = Record<"skepticism" | "literalism" | "empathy", number>;

/** The memories that name an entity, and in how many of them each other name stands. */
export interface Neighbourhood {
  neighbours: Record<string, unknown>[];
  mentions: Hit[];
  degraded: string[];
}
