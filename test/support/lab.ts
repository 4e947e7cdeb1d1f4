/** A store with worker processes around it, for tests that look at the database itself. */
import { execFileSync, fork } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseSweep } from '../../lib/domain/sweep.ts';
import { planSweep } from '../../lib/planning/plan.ts';
import { packagePath } from '../../lib/platform/paths.ts';
import { openStore } from '../../lib/store/database/open.ts';
import { loadCatalog } from '../../lib/store/queries/datasets.ts';
import { submitSweep, type SweepSubmission } from '../../lib/store/sweeps/submit.ts';
import { homeWithDatabase } from './new-home.ts';
import { until } from './until.ts';

type Environment = Record<string, string | undefined>;

export interface WorkerOptions {
  /** See scripted-trainer.mjs. Without one, the worker is the product's own. */
  script?: object;
  args?: string[];
  env?: Environment;
}

export interface Traced {
  event: 'open' | 'step' | 'waited' | 'decode' | 'open scorer' | 'score';
  seed: number;
  pid: number;
  worker: number;
  [detail: string]: unknown;
}

/** What the scripted trainer's weights are after an unbroken run. */
export function scriptedWeights(seed: number, steps: number) {
  let weights = `seed${seed}`;
  for (let index = 0; index < steps; index++) {
    weights = createHash('sha256').update(`${weights} ${index}`).digest('hex').slice(0, 12);
  }
  return weights;
}

export function isAlive(pid: number) {
  try {
    // An orphan stays a zombie where the first process collects none, as in many containers.
    return (
      process.kill(pid, 0) &&
      !(process.platform === 'linux' && /\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8')))
    );
  } catch {
    return false;
  }
}

/** A process of the product. `ready` resolves with its first message, or fails with what it printed. */
export function launch(script: string, args: string[], env: Environment) {
  const child = fork(script, args, { env, execArgv: [], stdio: ['ignore', 'ignore', 'pipe', 'ipc'] });
  let printed = '';
  child.stderr!.on('data', (chunk) => (printed += chunk));
  const exited = new Promise((resolve) => child.once('close', (code, signal) => resolve(code ?? signal)));
  const ready = new Promise<any>((resolve, reject) => {
    child.once('message', resolve);
    void exited.then(() => reject(new Error(printed)));
  });
  ready.catch(() => undefined);
  return {
    pid: child.pid,
    ready,
    exited,
    printed: () => printed,
    signal: (name: NodeJS.Signals) => child.kill(name),
  };
}

/** Without `DATABASE_URL` in `settings`, it is the embedded stack. */
export async function openLab(settings: Environment = {}) {
  const home =
    settings.VERBALAB_HOME ??
    (settings.DATABASE_URL ? mkdtempSync(join(tmpdir(), 'verbalab-')) : await homeWithDatabase());
  const tracePath = join(home, 'trace');
  const stack = { DATABASE_URL: '', REDIS_URL: '', VERBALAB_ARTIFACTS: '', ...settings };
  const env = {
    ...process.env,
    VERBALAB_HOME: home,
    VERBALAB_RETRY_SECONDS: '0.05',
    ...stack,
  };
  const store = await openStore({
    home,
    databaseUrl: stack.DATABASE_URL,
    redisUrl: stack.REDIS_URL,
    artifacts: stack.VERBALAB_ARTIFACTS,
    poolSize: Number(settings.VERBALAB_DB_POOL) || undefined,
  });
  const { db } = store;
  const workers: ReturnType<typeof launch>[] = [];

  const plan = async (grid: object, base: object = {}) => {
    const definition = { base: { model: 'copy', dataset: 'sample', epochs: 1, ...base }, grid };
    return { ...(await planSweep(parseSweep(definition), await loadCatalog(store))), definition };
  };
  const launchWorker = ({ script, args = [], env: more }: WorkerOptions = {}) => {
    const path = packagePath(script ? 'test/support/scripted-worker.mjs' : 'dist/apps/worker/main.js');
    const scripted = { SCRIPT: JSON.stringify(script), TRACE: tracePath };
    workers.push(launch(path, ['--gpus', 'none', ...args], { ...env, ...scripted, ...more }));
    return workers.at(-1)!;
  };
  const trace = (...events: Traced['event'][]): Traced[] =>
    (existsSync(tracePath) ? readFileSync(tracePath, 'utf8') : '')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line))
      .filter((line) => events.includes(line.event));
  const statusOf = async (id: string) => (await db.sweep.findUniqueOrThrow({ where: { id } })).status;

  return {
    home,
    env,
    store,
    db,
    plan,
    launchWorker,
    trace,
    statusOf,
    /** Found by their command line, which names their worker: in a long run, process ids come round again. */
    scriptedTrainers: () =>
      execFileSync('ps', ['-Awwo', 'pid=,args='], { encoding: 'utf8' })
        .split('\n')
        .filter((line) => workers.some(({ pid }) => line.endsWith(`scripted-trainer.mjs ${pid}`)))
        .map((line) => parseInt(line)),
    submit: async (grid: object, base: object = {}, more: Partial<SweepSubmission> = {}) =>
      submitSweep(store, { ...(await plan(grid, base)), ...more }),
    startWorker: async (options?: WorkerOptions) => {
      const worker = launchWorker(options);
      return { ...worker, id: (await worker.ready).workerId as string };
    },
    /** Waits for the sweep's end, and returns its status. */
    finished: (id: string) =>
      until(`${id} ends`, async () => {
        const status = await statusOf(id);
        return status !== 'queued' && status !== 'running' && status;
      }),
    reachedStep: (step: number) =>
      until(`step ${step} runs`, () => trace('step').find((line) => line.step === step)),
    attempts: () => db.attempt.findMany({ orderBy: { startedAt: 'asc' } }),
    log: async () =>
      (await db.logLine.findMany({ orderBy: { id: 'asc' } })).map(({ message }) => message).join('\n'),
    /** Each experiment's evaluation with its predictions, in the sweep's order. */
    results: async (sweepId: string) => {
      const include = { evaluation: { include: { predictions: { orderBy: { index: 'asc' } } } } } as const;
      const rows = await db.experiment.findMany({
        where: { sweepId },
        include,
        orderBy: { position: 'asc' },
      });
      return rows.map(({ evaluation }) => evaluation as typeof evaluation & { result: any; error: any });
    },
    close: async () => {
      for (const worker of workers) worker.signal('SIGKILL');
      await Promise.all(workers.map(({ exited }) => exited));
      await store.close();
      rmSync(home, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

export type Lab = Awaited<ReturnType<typeof openLab>>;
