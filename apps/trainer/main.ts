import { loadBackend } from '../../lib/engine/runtime/engines.ts';
import { selfTest } from '../../lib/engine/runtime/self-test.ts';
import { familyFor } from '../../lib/models/lookup.ts';
import { SCORERS } from '../../lib/models/scorers/registry.ts';
import { serveWorker } from './serve-worker.ts';

serveWorker({
  familyFor,
  scorers: SCORERS,
  checkGpu: async (engine, report) => selfTest(await loadBackend(engine, 'gpu', { report })),
});
