import { segment } from "../transport.js";
import { Group, type Limit } from "./group.js";

/** An unsure finding. `vaults.reveal` takes its id. */
export interface SecretReview {
  id: string;
  status: "pending" | "confirmed" | "rejected";
  reference: string;
  type: string;
  confidence: number;
  masked: string;
  namespace: string;
  userId: string | null;
  sourceIds: string[];
  createdAt: string;
}

/** Findings that may or may not be secrets. */
export class SecretReviews extends Group {
  /** Those that wait for a verdict, oldest first, or the rejected. */
  list(
    filters: Limit & { status?: "pending" | "rejected"; namespace?: string } = {},
  ): AsyncGenerator<SecretReview> {
    return this.transport.list("/secret-reviews", "reviews", filters);
  }

  async get(id: string): Promise<SecretReview> {
    return this.read(`/secret-reviews/${segment(id)}`);
  }

  /** Keeps the finding in the vault. It also undoes a rejection. */
  async confirm(id: string): Promise<SecretReview> {
    return this.post(`/secret-reviews/${segment(id)}/confirm`);
  }

  /** Puts the text back into memory, and stops flagging it. */
  async reject(id: string): Promise<SecretReview> {
    return this.post(`/secret-reviews/${segment(id)}/reject`);
  }
}
