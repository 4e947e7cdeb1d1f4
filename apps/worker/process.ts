import { readEndpoints } from '../../lib/models/endpoint/config.ts';
import { messageOf } from '../../lib/platform/errors.ts';
import { createLog } from '../../lib/platform/log.ts';
import { openStore } from '../../lib/store/database/open.ts';
import { findSlots } from './devices.ts';
import { readSettings } from './settings.ts';
import { runWorker } from './worker.ts';

/** One Ctrl-C can arrive twice, from the terminal and from the command that started this process. */
const ECHO_MILLISECONDS = 1000;
const HAND_BACK_SECONDS = 4;
const SILENT_MILLISECONDS = 3000;
const SLOW_STOP = 'Stopping. A checkpoint can take minutes; another Ctrl-C exits at once, without it.';

function stopSignal(stopSeconds: number): AbortSignal {
  const stopper = new AbortController();
  let askedAt = Infinity;
  const stop = (): void => {
    if (stopper.signal.aborted) return;
    askedAt = performance.now();
    stopper.abort();
    if (process.stderr.isTTY) setTimeout(() => console.error(SLOW_STOP), SILENT_MILLISECONDS);
    // Nothing is lost by leaving without a word: the lease runs out, and another worker goes on.
    setTimeout(() => process.exit(1), (stopSeconds + HAND_BACK_SECONDS) * 1000);
  };
  process.on('SIGINT', () => (performance.now() - askedAt > ECHO_MILLISECONDS ? process.exit(130) : stop()));
  process.on('SIGTERM', stop).on('SIGHUP', stop).on('disconnect', stop);
  if (process.send && !process.connected) stop();
  return stopper.signal;
}

async function work(trainerScript: string): Promise<void> {
  const settings = readSettings(process.argv.slice(2), trainerScript);
  const log = createLog('worker');
  // A broken file is refused now. Later it only costs the worker its endpoints.
  await readEndpoints();
  const slots = await findSlots(settings);
  // Until here there is nothing to hand back, so a signal simply ends the process.
  const stopping = stopSignal(settings.stopSeconds);
  const drainer = new AbortController();
  process.on('SIGUSR2', () => drainer.abort());
  const store = await openStore({ report: (line) => console.error(line) });
  try {
    await store.artifacts.check();
    const onReady = (workerId: string): void =>
      void process.send?.({ ready: true, workerId }, () => undefined);
    await runWorker({ store, settings, slots, log, stopping, draining: drainer.signal, onReady });
  } finally {
    await store.close();
  }
}

/** Makes this process a worker, with the flags that it was started with. */
export async function becomeWorker(trainerScript: string): Promise<never> {
  try {
    await work(trainerScript);
    process.exit(0);
  } catch (error) {
    console.error(`error: ${messageOf(error)}`);
    process.exit(1);
  }
}
