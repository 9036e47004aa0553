import type { Scope } from "../scope.js";
import { segment } from "../transport.js";
import { Group } from "./group.js";

export type ArtifactType =
  "task_schema" | "failure_playbook" | "decision_policy" | "causal_pattern" | "strategy_template";

/** A lesson, compiled or written. The fields of `content` depend on `type`. */
export interface Artifact {
  id: string;
  type: ArtifactType;
  status: "active" | "deprecated" | "superseded" | "proposed" | "rejected";
  lifecycle: string;
  basis: "counted" | "example" | "correction" | "written";
  title: string;
  content: Record<string, unknown>;
  confidence: number;
  evidenceCount: number;
  version: number;
  pinned: boolean;
  lastSeenAt: string;
  createdAt: string;
  updatedAt: string;
}

export interface ArtifactFilters extends Scope, Partial<Pick<Artifact, "type" | "status">> {
  sort?: "createdAt" | "updatedAt" | "confidence" | "evidenceCount";
  order?: "asc" | "desc";
  limit?: number;
}

export interface NewArtifact {
  title: string;
  /** Text with a step on each line, or the fields of its type. */
  content: string | Record<string, unknown>;
  type?: ArtifactType;
  namespace?: string;
}

export interface ArtifactChange extends Scope, Partial<Pick<NewArtifact, "title" | "content">> {
  pinned?: boolean;
  deprecated?: boolean;
  approved?: boolean;
}

/** What was learned. */
export class Artifacts extends Group {
  /** All that match, or the first `limit`. */
  list(filters: ArtifactFilters = {}): AsyncGenerator<Artifact> {
    return this.transport.list("/artifacts", "artifacts", this.scope.forRead(filters));
  }

  async get(id: string, scope: Scope = {}): Promise<Artifact> {
    const query = this.scope.forRead(scope);
    return this.transport.send("GET", `/artifacts/${segment(id)}`, { query });
  }

  /** Writes a lesson for all of a namespace. It outranks what was counted. */
  async create(lesson: NewArtifact): Promise<Artifact> {
    const body = { ...lesson, namespace: lesson.namespace ?? this.scope.namespace };
    return this.transport.send("POST", "/artifacts", { body });
  }

  /** Edits, pins, deprecates or approves an artifact. What is left out stays as it is. */
  async update(id: string, change: ArtifactChange): Promise<Artifact> {
    const body = this.scope.forRead(change);
    return this.transport.send("PATCH", `/artifacts/${segment(id)}`, { body, repeatable: true });
  }

  /** Newest first. */
  async versions(id: string, scope: Scope = {}): Promise<Artifact[]> {
    const path = `/artifacts/${segment(id)}/versions`;
    return (await this.read<{ artifacts: Artifact[] }>(path, this.scope.forRead(scope))).artifacts;
  }
}
