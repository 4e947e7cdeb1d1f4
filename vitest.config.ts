import { defineConfig } from 'vitest/config';
import { NoSkips } from './test/support/no-skips.ts';
import { SlowFirst } from './test/support/slow-first.ts';

const tests = (...names: string[]): string[] => names.map((name) => `test/${name}.test.ts`);

/** With these, `npm test` would pass ten minutes on two slow cores. */
const LONG = tests(
  'api/endpoints',
  'chaos/*',
  'cli/{endpoint,export-adapter,verbalize-file,verify}',
  'dashboard/*',
  'docs/tutorial',
  'e2e/run',
  'engine/{executables,padding,runtime}',
  'faults/{disk,resume,servers,silence,trainers,workers}',
  'infra/{nginx,silent-servers}',
  'models/{adapter,engines,hub,recipe,transformers}',
  'models/families/trained',
  'models/prompts/ids',
  'reports/card-python',
  'store/{connections,lineage,s3}',
  'verbalizer/export',
  'worker/{devices,epochs,xla}',
);

const all = Boolean(process.env.VERBALAB_TEST_ALL);
const compiles = process.env.VERBALAB_ENGINE === 'xla' || Boolean(process.env.VERBALAB_TEST_GPU);

export default defineConfig({
  test: {
    globalSetup: 'test/support/set-up.ts',
    reporters: process.env.VERBALAB_TEST_NO_SKIPS ? [new NoSkips(), 'default'] : ['default'],
    maxWorkers: 2,
    sequence: { sequencer: SlowFirst },
    projects: [
      { name: 'main', include: tests('**/*'), exclude: LONG },
      { name: 'long', include: LONG, exclude: all ? [] : tests('docs/tutorial', 'faults/trainers') },
      // The other engine and the other store. The stores share out two fault suites, unless all is asked for.
      { name: 'xla', include: tests('models/parity'), env: { VERBALAB_ENGINE: 'xla' } },
      {
        name: 'embedded',
        include: tests(all ? 'faults/{trainers,workers}' : 'faults/trainers'),
        env: { VERBALAB_TEST_STORE: 'embedded' },
      },
    ].map((test) => ({
      test: {
        ...test,
        testTimeout: compiles || test.name === 'xla' ? 600_000 : 120_000,
        hookTimeout: 120_000,
      },
    })),
  },
});
