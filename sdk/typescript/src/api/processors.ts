import { segment } from "../transport.js";
import { given } from "../values.js";
import { Group, type Limit } from "./group.js";

export interface Processor {
  name: string;
  description: string;
  tag: string;
  fields: Record<string, string[]>;
  records: number;
  patterns: number;
  lastRunAt: string | null;
  pending: boolean;
}

/** What became of a file's rows, and the column that each field was read from. */
export interface Submitted {
  added: number;
  replaced: number;
  unchanged: number;
  skipped: number;
  problems: { line: number; reason: string }[];
  columns: Record<string, string>;
  /** For a file that is sent in pieces, which `request` can do. */
  next: { offset: number; cursor: string } | null;
}

/** A fact that a processor wrote. Its id is a memory's. */
export interface Pattern {
  id: string;
  grouping: string;
  subject: string;
  content: string;
  confidence: number;
  evidenceCount: number;
  recordIds: string[];
}

type Where = { namespace?: string };
type Reading = { dateOrder?: "dmy" | "mdy" | "ymd"; columns?: Record<string, string> };

/** Records such as bugs and incidents, and the facts that come of them. */
export class Processors extends Group {
  list(where: Where = {}): AsyncGenerator<Processor> {
    return this.transport.list("/processors", "processors", this.within<Where & Limit>(where));
  }

  /** The text of a CSV or JSON file, or the records, up to a request's 4 MB. A repeat is harmless. */
  async submit(
    name: string,
    records: string | object[],
    options: Where & Reading = {},
  ): Promise<Submitted> {
    const content = typeof records === "string" ? records : JSON.stringify(records);
    return this.post(`/processors/${segment(name)}/records`, { content, ...this.within(options) });
  }

  /** Runs it ahead of its schedule, and waits until it is done. */
  async run(name: string, where: Where = {}): Promise<{ status: "completed" | "failed" }> {
    return this.transport.untilWhole(`/processors/${segment(name)}/run`, this.within(where));
  }

  patterns(name: string, filters: Where & Limit = {}): AsyncGenerator<Pattern> {
    return this.transport.list(
      `/processors/${segment(name)}/patterns`,
      "patterns",
      this.within(filters),
    );
  }

  /** Its facts follow at the next run. */
  async remove(name: string, id: string, where: Where = {}): Promise<void> {
    return this.drop(`/processors/${segment(name)}/records`, { id, ...this.within(where) });
  }

  private within<T extends Where>(options: T): T {
    return { namespace: this.scope.namespace, ...given(options) };
  }
}
