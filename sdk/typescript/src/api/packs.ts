import type { Scope } from "../scope.js";
import { segment } from "../transport.js";
import { Group } from "./group.js";

/** A pack that was built, and for whom. */
export interface PackSummary {
  id: string;
  namespace: string;
  userId: string | null;
  agentId: string | null;
  sessionId: string | null;
  createdAt: string;
  entryCount: number;
}

export interface ToldEntry {
  section: string;
  /** If "changed", `content` is how its source reads now. If "gone", it has none. */
  state: "as_told" | "changed" | "gone";
  content: string | null;
  sourceType: "artifact" | "memory" | null;
  sourceId: string | null;
  otherSourceIds: string[];
  eventIds: string[];
  helpful: number;
  harmful: number;
}

export interface ToldPack extends PackSummary {
  entries: ToldEntry[];
}

export interface PackFilters extends Pick<Scope, "namespace" | "userId" | "sessionId"> {
  limit?: number;
}

/** The packs of the last 90 days. */
export class Packs extends Group {
  /** Those of a user or a session, newest first. */
  list(filters: PackFilters = {}): AsyncGenerator<PackSummary> {
    return this.transport.list("/packs", "packs", this.scope.forRead(filters));
  }

  /** A pack as it was told, without what has been forgotten or erased since. */
  async get(id: string, scope: Scope = {}): Promise<ToldPack> {
    const query = this.scope.forRead(scope);
    return this.transport.send("GET", `/packs/${segment(id)}`, { query });
  }
}
