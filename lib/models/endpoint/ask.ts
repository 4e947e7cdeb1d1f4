// Many requests, a few at a time, of which none is paid for twice.
import type { Answer } from '../../domain/endpoint.ts';
import { InvalidInputError, UnavailableError } from '../../platform/errors.ts';
import { grouped } from '../../platform/grouped.ts';
import { pause } from '../../platform/timing.ts';
import type { Chat, ChatRequest } from './chat.ts';
import type { Fault } from './faults.ts';
import type { RemoteOptions } from './remote.ts';

const MOST_TRIES = 4;
const LONGEST_BACKOFF_SECONDS = 60;
const BEAT_MILLISECONDS = 250;
const LOOKED_UP_AT_ONCE = 2000;

export class Asker {
  /** When requests may go on. A server that asks one of them to wait means them all. */
  private closedUntil = 0;

  constructor(
    private readonly chat: Pick<Chat, 'endpoint' | 'send'>,
    private readonly remote: RemoteOptions,
  ) {}

  /** One answer for each request. `onProgress` counts those that have theirs. */
  async askAll(requests: readonly ChatRequest[], onProgress?: (done: number) => void): Promise<Answer[]> {
    const answers = await this.findStored(requests);
    const open = requests.filter(({ key }) => !answers.has(key));
    let done = requests.length - open.length;
    onProgress?.(done);

    const failure = new AbortController();
    const stop = AbortSignal.any([failure.signal, this.remote.interruption]);
    const queue = grouped(open, ({ key }) => key).values();
    const work = async (): Promise<void> => {
      for (const alike of queue) {
        const answer = await this.ask(alike[0], stop);
        await this.remote.answers.storeAnswer(answer);
        answers.set(answer.request, answer);
        done += alike.length;
        // An answer that was under way must not take the place of the reason for a wait.
        if (performance.now() >= this.closedUntil) onProgress?.(done);
      }
    };
    // Each request has a deadline of its own, so the worker need not take a long wait for a hang.
    const beat = setInterval(() => this.remote.onBeat(), BEAT_MILLISECONDS);
    // After a failure, the requests under way are still awaited and stored.
    const { concurrency } = this.chat.endpoint.entry;
    await Promise.all(
      Array.from({ length: concurrency }, () => work().catch((error) => failure.abort(error))),
    );
    clearInterval(beat);
    failure.signal.throwIfAborted();
    return requests.map(({ key }) => answers.get(key)!);
  }

  private async findStored(requests: readonly ChatRequest[]): Promise<Map<string, Answer>> {
    const found = new Map<string, Answer>();
    for (let start = 0; start < requests.length; start += LOOKED_UP_AT_ONCE) {
      const keys = requests.slice(start, start + LOOKED_UP_AT_ONCE).map(({ key }) => key);
      for (const answer of await this.remote.answers.findAnswers(keys)) found.set(answer.request, answer);
    }
    return found;
  }

  private async ask(request: ChatRequest, stop: AbortSignal): Promise<Answer> {
    for (let round = 0, tries = 0; ; round++) {
      await this.awaitOpening(stop);
      stop.throwIfAborted();
      const outcome = await this.chat.send(request);
      if ('request' in outcome) return outcome;
      const backoff = Math.min(this.remote.retrySeconds * 2 ** round, LONGEST_BACKOFF_SECONDS);
      const seconds = outcome.seconds || backoff;
      if (outcome.kind === 'lasting') throw new InvalidInputError(this.describe(outcome, request));
      const isSpent = outcome.kind === 'passing' && ++tries === MOST_TRIES;
      if (!isSpent || outcome.seconds) {
        this.closedUntil = Math.max(this.closedUntil, performance.now() + seconds * 1000);
        this.remote.onWait(`${this.chat.endpoint.model} ${outcome.message}; waiting ${Math.ceil(seconds)} s`);
      }
      if (!isSpent) continue;
      // The next attempt would not know of the wait.
      await this.awaitOpening(stop);
      throw new UnavailableError(this.describe(outcome, request));
    }
  }

  private async awaitOpening(stop: AbortSignal): Promise<void> {
    // In pieces, since a timer holds no more than 24 days.
    while (!stop.aborted && performance.now() < this.closedUntil)
      await pause(Math.min(this.closedUntil - performance.now(), LONGEST_BACKOFF_SECONDS * 1000), stop);
  }

  private describe({ message, ofRequest }: Fault, { question }: ChatRequest): string {
    const row = ofRequest ? `for the question ${JSON.stringify(question.slice(0, 200))}, ` : '';
    return `${row}${this.chat.endpoint.model} ${message}`;
  }
}
