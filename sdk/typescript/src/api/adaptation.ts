import { Group, type Limit } from "./group.js";

/** How the newest judged packs went. */
interface PackHealth {
  judgedPacks: number;
  helpful: number;
  harmful: number;
  succeeded: number;
  failed: number;
  helpfulRate: number | null;
  successRate: number | null;
}

/** The numbers that steer an organization's compiler and ranking. */
export interface Tuning {
  frozen: boolean;
  parameters: {
    name: string;
    description: string;
    value: number;
    baseline: number;
    min: number;
    max: number;
    step: number;
    frozen: boolean;
  }[];
  health: PackHealth;
}

/** A cycle of adaptation, or what somebody did to the parameters. */
export interface Revision {
  id: string;
  at: string;
  action: "cycle" | "set" | "freeze" | "unfreeze" | "rollback";
  actorId: string;
  parameters: string[] | null;
  changes: { name: string; before: number; after: number; reason: string; applied: boolean }[];
  health: PackHealth | null;
  replay: Record<string, number> | null;
}

/** Parameters that follow feedback. `jobs.run("adapt")` runs a cycle now. */
export class Adaptation extends Group {
  get(): Promise<Tuning> {
    return this.read("/adaptation");
  }

  history(filters: Limit = {}): AsyncGenerator<Revision> {
    return this.transport.list("/adaptation/history", "revisions", filters);
  }

  /** Freeze them to keep them there. */
  set(values: Record<string, number>): Promise<Tuning> {
    return this.patch("/adaptation", { values });
  }

  /** Keeps cycles from changing these parameters, or any. `frozen: false` thaws them. */
  freeze(options: { parameters?: string[]; frozen?: boolean } = {}): Promise<Tuning> {
    return this.post("/adaptation/freeze", options);
  }

  /** Puts these parameters, or all, back to their baseline. */
  rollback(parameters?: string[]): Promise<Tuning> {
    return this.post("/adaptation/rollback", { parameters });
  }
}
