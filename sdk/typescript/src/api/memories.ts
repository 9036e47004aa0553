import type { Scope } from "../scope.js";
import { segment } from "../transport.js";
import { Group } from "./group.js";
import type { Labels, Period } from "./types.js";

/** Something remembered: a turn as it was captured, or what was written or drawn from turns. */
export interface Memory {
  id: string;
  kind: string;
  type: string;
  content: string;
  status: "active" | "superseded" | "done";
  origin: string;
  confidence: number;
  evidenceCount: number;
  sourceEventIds: string[];
  supersededBy?: string | null;
  tags: string[];
  metadata: Record<string, unknown>;
  pinned: boolean;
  expiresAt?: string | null;
  namespace: string;
  userId?: string | null;
  version: number;
  timestamp: string;
  createdAt: string;
  updatedAt: string;
}

/** What holds for a user whatever is asked: dangers, instructions, then what is pinned. */
export interface Profile {
  userId?: string | null;
  memories: Memory[];
  hasMore: boolean;
}

export interface Expiring {
  /** From this time on it is in no read. `null` takes an expiry away. */
  expiresAt?: Date | string | null;
}

interface Details extends Scope, Labels, Expiring {
  /** Puts it in its user's profile, and so in every pack. */
  pinned?: boolean;
  kind?: string;
  confidence?: number;
  priority?: "low" | "normal" | "high";
}

export interface WriteOptions extends Details {
  timestamp?: Date | string;
  /** The id of the memory that this one replaces. */
  supersedes?: string;
}

export interface MemoryChange extends Details, Partial<Pick<Memory, "content" | "status">> {
  /** Fail with a conflict if the memory has changed since this version. */
  version?: number;
}

/** What is written unasked. */
export interface MemoryPolicy {
  onUserPreference: boolean;
  onErrorLearn: boolean;
  onTaskComplete: boolean;
}

export interface MemoryDryRun {
  /** Each statement, and what the gate makes of it. */
  candidates: {
    kind: string;
    content: string;
    details: Record<string, unknown>;
    scores: Record<"technical" | "reusability" | "longTerm" | "average", number>;
    promoted: boolean;
    reason: string;
  }[];
  /** What the message asks to have forgotten. */
  forget: string[];
}

export interface MemoryFilters extends Scope, Period, Labels {
  /** A kind, an alias or a type. */
  kind?: string;
  status?: Memory["status"] | "all";
  /** Leaves out what all users share. */
  onlyUser?: boolean;
  limit?: number;
}

/** Facts, preferences, intentions, notes and the rest. */
export class Memories extends Group {
  /** Remembers something, by default as a fact. It is searchable on return. */
  write(content: string, options: WriteOptions = {}): Promise<Memory> {
    const body = { kind: "fact", content, ...this.scope.forWrite(options) };
    return this.transport.send("POST", "/memories", { body, repeatable: true });
  }

  /** Current memories, newest first: all that match, or the first `limit`. */
  list(filters: MemoryFilters = {}): AsyncGenerator<Memory> {
    return this.transport.list("/memories", "memories", this.scope.forRead(filters));
  }

  async get(id: string, scope: Scope = {}): Promise<Memory> {
    const query = this.scope.forRead(scope);
    return this.transport.send("GET", `/memories/${segment(id)}`, { query });
  }

  async update(id: string, change: MemoryChange): Promise<Memory> {
    const body = { ...this.scope.forRead(change), expiresAt: change.expiresAt };
    return this.transport.send("PATCH", `/memories/${segment(id)}`, { body, repeatable: true });
  }

  /** What every pack of this user starts with. */
  profile(scope: Scope = {}): Promise<Profile> {
    return this.transport.send("GET", "/profile", { query: this.scope.forRead(scope) });
  }

  /** Deleting an experience erases its event. */
  async delete(id: string, scope: Scope = {}): Promise<void> {
    const query = this.scope.forRead(scope);
    await this.transport.send("DELETE", `/memories/${segment(id)}`, { query });
  }

  /** Forgets what these words clearly name, in every turn. If unclear, it lists the candidates. */
  forget(about: string, scope: Scope = {}): Promise<{ forgotten: string[]; candidates: Memory[] }> {
    const body = { about, ...this.scope.forRead(scope) };
    return this.transport.send("POST", "/memories/forget", { body });
  }

  /** Keeps what matters of a session's working notes, and clears them. */
  async endSession(
    sessionId: string,
    scope: Pick<Scope, "userId" | "namespace"> = {},
  ): Promise<{ consolidated: Memory[]; notesCleared: number }> {
    const request = { query: { sessionId }, body: this.scope.forRead(scope), repeatable: true };
    return this.transport.send("POST", "/sessions/-/end", request);
  }

  /** Newest first. */
  async versions(id: string, scope: Scope = {}): Promise<Memory[]> {
    const path = `/memories/${segment(id)}/versions`;
    return (await this.read<{ memories: Memory[] }>(path, this.scope.forRead(scope))).memories;
  }

  /** What a user's message would give. Nothing is stored. */
  dryRun(content: string, scope: Scope = {}): Promise<MemoryDryRun> {
    return this.post("/memories/dry-run", { content, ...this.scope.forWrite(scope) });
  }

  /** An agent's or, with none, the namespace's. */
  policy(scope: Scope = {}): Promise<MemoryPolicy> {
    return this.read("/memory-policies", this.scope.forWrite(scope));
  }

  setPolicy(change: Partial<MemoryPolicy> & Scope): Promise<MemoryPolicy> {
    return this.patch("/memory-policies", this.scope.forWrite(change));
  }
}
