import type { Scope } from "../scope.js";
import { segment } from "../transport.js";
import { Group, type Limit } from "./group.js";
import type { Reflection } from "./types.js";

export interface MentalModel {
  id: string;
  question: string;
  /** Null while changed evidence awaits the next refresh. */
  answer: string | null;
  citations: Reflection["citations"];
  userId: string | null;
  createdAt: string;
  updatedAt: string;
}

/** Saved questions, answered again when their evidence changes. */
export class MentalModels extends Group {
  save(question: string, scope: Scope = {}): Promise<MentalModel> {
    return this.post("/mental-models", { question, ...this.scope.forRead(scope) });
  }

  list(filters: Scope & Limit = {}): AsyncGenerator<MentalModel> {
    return this.transport.list("/mental-models", "mentalModels", this.scope.forRead(filters));
  }

  async get(id: string, scope: Scope = {}): Promise<MentalModel> {
    return this.read(`/mental-models/${segment(id)}`, this.scope.forRead(scope));
  }

  async refresh(id: string, scope: Scope = {}): Promise<MentalModel> {
    return this.post(`/mental-models/${segment(id)}/refresh`, this.scope.forRead(scope));
  }

  async delete(id: string, scope: Scope = {}): Promise<void> {
    return this.drop(`/mental-models/${segment(id)}`, this.scope.forRead(scope));
  }
}
