// Has a model answer any number of rows, in requests of a size that its server can bear.
import { type Client, isTransient } from '../../../lib/client/index.ts';
import type { Question } from '../../../lib/datasets/readers/questions.ts';
import { messageOf } from '../../../lib/platform/errors.ts';
import { pause } from '../../../lib/platform/timing.ts';
import { type Sentence, VERBALIZE_LIMITS } from '../../../lib/protocol/models.ts';

/** The most stays within the API's limit on bytes, also with every field at its longest. */
const BATCH = { first: 16, most: 128, quickMilliseconds: 10_000 };
/** Together longer than the minute for which a rate limit holds. */
const RETRY_SECONDS = [1, 2, 4, 8, 16, 32];

export interface Answered {
  /** From 1. */
  row: number;
  input: Question;
  /** Why the model was not asked, where it has no output. */
  skipped: string | null;
  output: Sentence | null;
}

function objectionTo(input: Question): string | null {
  if (!input.question) return 'no question';
  if (!input.answer) return 'no answer';
  const [field] = Object.entries(input).find(([, text]) => text?.length > VERBALIZE_LIMITS.characters) ?? [];
  return field ? `the ${field} has more than ${VERBALIZE_LIMITS.characters} characters` : null;
}

async function answer(client: Client, id: string, inputs: Question[], start: number): Promise<Answered[]> {
  const rows = inputs.map((input, at) => ({ row: start + at + 1, input, skipped: objectionTo(input) }));
  const asked = rows.filter(({ skipped }) => !skipped).map(({ input }) => input);
  const { outputs } = asked.length > 0 ? await client.verbalize(id, { inputs: asked }) : { outputs: [] };
  return rows.map((row) => ({ ...row, output: row.skipped ? null : outputs.shift()! }));
}

/** In order, from the row after the first `done`. */
export async function* answerRows(
  client: Client,
  id: string,
  rows: readonly Question[],
  { done, say, signal }: { done: number; say: (line: string) => void; signal: AbortSignal },
): AsyncGenerator<Answered[]> {
  let size = BATCH.first;
  for (let failures = 0; done < rows.length;) {
    signal.throwIfAborted();
    const startedAt = performance.now();
    let answered: Answered[];
    try {
      answered = await answer(client, id, rows.slice(done, done + size), done);
    } catch (error) {
      const seconds = RETRY_SECONDS[failures++];
      if (!isTransient(error) || seconds === undefined || signal.aborted) throw error;
      say(`warning: ${messageOf(error)}; trying again in ${seconds} s`);
      size = Math.ceil(size / 2);
      await pause(seconds * 1000, signal);
      continue;
    }
    failures = 0;
    done += answered.length;
    if (performance.now() - startedAt < BATCH.quickMilliseconds) size = Math.min(2 * size, BATCH.most);
    yield answered;
  }
}
