import type { AnswerCalls } from '../../domain/endpoint.ts';

/** What an attempt lends to a model that is served elsewhere. */
export interface RemoteOptions {
  answers: AnswerCalls;
  /** No further request is sent, and `decode` throws once those under way are stored. */
  interruption: AbortSignal;
  /** The first pause after a fault. */
  retrySeconds: number;
  /** Says why it waits. */
  onWait(message: string): void;
  /** Shows that it does not hang. */
  onBeat(): void;
}
