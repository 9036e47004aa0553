import { Group, type Limit } from "./group.js";

/** A pack, and what feedback or an outcome later said of it. */
export interface JudgedPack {
  packId: string;
  namespace: string;
  helpful: boolean | null;
  succeeded: boolean | null;
  joinedBy: "packId" | "session";
  sourceIds: string[];
  eventId: string;
  judgedAt: string;
}

export interface PrefetchStatus {
  hits: number;
  misses: number;
  hitRate: number | null;
  built: number;
  builtBy: Record<string, number>;
  evicted: number;
  cached: number;
}

/** To judge a pack, capture "feedback" or an "outcome" with its `packId`. */
export class Telemetry extends Group {
  packs(filters: Limit = {}): AsyncGenerator<JudgedPack> {
    return this.transport.list("/telemetry/packs", "packs", filters);
  }

  /** The counts of the prefetch cache, as of its job's last run. */
  prefetch(): Promise<PrefetchStatus> {
    return this.read("/prefetch");
  }
}
