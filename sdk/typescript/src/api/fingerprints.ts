import type { Scope } from "../scope.js";
import { segment } from "../transport.js";
import { given } from "../values.js";
import { Group, type Limit } from "./group.js";

// With the fingerprint's other fields, this stays within a request.
const PART_BYTES = 2_500_000;

type Tier = "full" | "standard" | "compact";

/** An HMX document, to save as JSON. */
export interface Fingerprint {
  records: unknown[];
  [field: string]: unknown;
}

export interface TransferOptions extends Scope {
  confidenceFactor?: number;
  dryRun?: boolean;
  partBytes?: number;
}

export interface TransferReport {
  status: "completed" | "valid";
  transferIds: string[];
  tier: Tier;
  sourceAgentId: string | null;
  namespaces: string[];
  confidenceFactor: number;
  /** By type, how many were `added`, `updated`, `unchanged` and `skipped`. */
  records: Record<string, Record<string, number>>;
  skippedBecause: Record<string, number>;
}

type Answer = TransferReport & { cursor?: string; clearance?: string; resumeAt?: number | null };
type Made = { id: string; fingerprint: Fingerprint; download: string | null };

/** Memory on the move, at any size. */
export class Fingerprints extends Group {
  /** A full one holds everything: with no namespace or user, the whole organization's. */
  async export(
    tier: Tier = "standard",
    options: Scope & { allUsers?: boolean; partBytes?: number } = {},
  ): Promise<Fingerprint> {
    const made = await this.post<Made>("/fingerprints", { tier, ...this.within(options) });
    let { fingerprint, download: link } = made;
    const records = link ? [] : fingerprint.records;
    while (link) {
      // Only the cursor is taken from the link, so no answer can send the key elsewhere.
      const cursor = new URLSearchParams(link.split("?")[1]).get("cursor");
      const path = `/fingerprints/${segment(made.id)}`;
      const part = await this.read<Made & { records: unknown[]; next: string | null }>(path, {
        cursor,
      });
      for (const record of part.records) records.push(record);
      [fingerprint, link] = [part.fingerprint, part.next];
    }
    return { ...fingerprint, records };
  }

  /** Imports one. An invalid one changes nothing. After any other failure, call again. */
  async transfer(fingerprint: Fingerprint, options: TransferOptions = {}): Promise<TransferReport> {
    const { dryRun, partBytes = PART_BYTES, ...rest } = options;
    const [parts, body] = [partsOf(fingerprint, partBytes), this.within(rest)];
    const checked = await this.inParts(parts, { ...body, dryRun: true });
    const clearance = checked.at(-1)?.clearance;
    return addedUp(dryRun ? checked : await this.inParts(parts, { ...body, clearance }));
  }

  /** The imports into a namespace, as HMX. */
  transfers(filters: Scope & Limit = {}): AsyncGenerator<Record<string, unknown>> {
    return this.transport.list(
      "/transfers",
      "transfers",
      this.scope.forRead({ userId: null, ...filters }),
    );
  }

  /** Never for the environment's user, or a backup would quietly hold that user alone. */
  private within(options: Scope & { allUsers?: boolean }): Scope {
    const { userId, ...own } = this.scope.forWrite<Scope>({ userId: null });
    return given({ ...own, userId: options.allUsers ? null : userId, ...given(options) });
  }

  private async inParts(parts: Fingerprint[], body: object): Promise<Answer[]> {
    const answers: Answer[] = [];
    for (const fingerprint of parts) {
      const part = given({ cursor: answers.at(-1)?.cursor, last: fingerprint === parts.at(-1) });
      let resumeAt: Answer["resumeAt"];
      do {
        answers.push(await this.post("/transfers", { ...body, fingerprint, part, resumeAt }));
        resumeAt = answers.at(-1)?.resumeAt;
      } while (resumeAt != null);
    }
    return answers;
  }
}

/** The fingerprint several times, each with its next records. The server names what is amiss. */
function partsOf(fingerprint: Fingerprint, partBytes: number): Fingerprint[] {
  if (!Array.isArray(fingerprint.records)) return [fingerprint];
  let [records, room]: [unknown[], number] = [[], partBytes];
  const parts = [{ ...fingerprint, records }];
  for (const record of fingerprint.records) {
    const size = Buffer.byteLength(JSON.stringify(record));
    if (records.length && size > room) {
      [records, room] = [[], partBytes];
      parts.push({ ...fingerprint, records });
    }
    records.push(record);
    room -= size;
  }
  return parts;
}

function addedUp(answers: Answer[]): TransferReport {
  const { cursor: _, clearance: __, resumeAt: ___, ...last } = answers.at(-1) as Answer;
  const whole: TransferReport = { ...last, records: {}, skippedBecause: {} };
  for (const { records, skippedBecause } of answers) {
    whole.skippedBecause = sum(whole.skippedBecause, skippedBecause);
    for (const [type, counts] of Object.entries(records)) {
      whole.records[type] = sum(whole.records[type] ?? {}, counts);
    }
  }
  return whole;
}

function sum(
  first: Record<string, number>,
  second: Record<string, number>,
): Record<string, number> {
  const added = Object.entries(second).map(([name, count]) => [name, count + (first[name] ?? 0)]);
  return { ...first, ...Object.fromEntries(added) };
}
