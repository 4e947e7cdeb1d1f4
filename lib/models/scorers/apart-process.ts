// The process that apart.ts starts.
import { once } from 'node:events';
import type { Backend } from '../../engine/backend.ts';
import { loadBackend } from '../../engine/runtime/engines.ts';
import { messageOf } from '../../platform/errors.ts';
import type { Message, Outcome, Request } from './apart.ts';
import { SCORERS } from './registry.ts';

const parent = process.ppid;
const report = console.error;

async function score({ identity, examples, engine, device }: Request): Promise<Outcome> {
  let ofEngine = false;
  const backend = (): Promise<Backend> =>
    loadBackend(engine, device, { report }).catch((error: unknown) => {
      ofEngine = true;
      throw error;
    });
  try {
    const scorer = await SCORERS[identity.metric].open(identity, { backend, report });
    const rows = scorer.score(examples, (done) => {
      // Scoring never yields, so no event could tell of a parent that was killed.
      if (process.ppid !== parent) process.exit(1);
      process.send!({ done } satisfies Message);
    });
    return { scored: { signature: scorer.signature, rows } };
  } catch (error) {
    return {
      failure: { name: error instanceof Error ? error.name : '', message: messageOf(error), ofEngine },
    };
  }
}

process.on('disconnect', () => process.exit());
const [request] = (await once(process, 'message')) as [Request];
process.send!(await score(request), () => process.disconnect());
