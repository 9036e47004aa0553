import { segment } from "../transport.js";
import { Group, type Limit } from "./group.js";
import type { LearnRun } from "./types.js";

export interface JobRun {
  job: string;
  status: "completed" | "partial";
  result: Record<string, unknown> | null;
}

/** How a job's last scheduled run ended. */
export interface JobHealth {
  job: string;
  lastRunAt: string;
  outcome: "completed" | "partial" | "failed";
  cause: string | null;
}

/** An event or a session that could not be processed, and why. */
export interface SetAside {
  stage: string;
  subject: string;
  namespace: string;
  cause: string;
  at: string;
}

type Patience = { maxWaitMs?: number };

/** The server's background work. Each call that starts some waits for it, as `learn` does. */
export class Jobs extends Group {
  async run(
    job: "compile" | "adapt" | "decay" | "prefetch",
    { maxWaitMs }: Patience = {},
  ): Promise<JobRun> {
    return this.transport.untilWhole(`/jobs/${segment(job)}`, {}, maxWaitMs);
  }

  async list(): Promise<JobHealth[]> {
    return (await this.read<{ jobs: JobHealth[] }>("/jobs")).jobs;
  }

  /** Builds the search index, the memories and the artifacts again from the events. */
  reindex({ maxWaitMs }: Patience = {}): Promise<LearnRun> {
    return this.transport.untilWhole("/reindex", {}, maxWaitMs);
  }

  setAside(filters: Limit = {}): AsyncGenerator<SetAside> {
    return this.transport.list("/set-aside", "items", filters);
  }

  retrySetAside({ maxWaitMs }: Patience = {}): Promise<LearnRun> {
    return this.transport.untilWhole("/set-aside/retry", {}, maxWaitMs);
  }
}
