import {
  allItems,
  type Client,
  type Progress,
  type Status,
  type SweepState,
} from '../../lib/client/index.ts';
import {
  describeOutlook,
  describeProgress,
  describeTally,
  distinguishing,
  labelOf,
} from '../../lib/client/wording.ts';
import { allWorkOf } from '../../lib/domain/scoring.ts';
import { messageOf } from '../../lib/platform/errors.ts';
import { repeat } from '../../lib/platform/timing.ts';
import { openDisplay, type Meter } from './display.ts';

const REFRESH_MS = 2000;
/** A server that is being restarted is back within this. */
const GIVE_UP_MS = 5 * 60_000;

function sweepMeter(sweep: SweepState): Meter {
  const { name, stalledSeconds, waitingReason } = sweep;
  const { queued, running, succeeded, failed, cancelled } = allWorkOf(sweep);
  const done = succeeded + failed + cancelled;
  const stalled = typeof stalledSeconds === 'number';
  const outlook = (stalled || !waitingReason) && describeOutlook(sweep);
  const detail = [describeTally(sweep), outlook, waitingReason].filter(Boolean).join('; ');
  return {
    done,
    total: done + queued + running,
    label: name,
    detail,
    stage: `${done} ${waitingReason} ${stalled}`,
  };
}

function runMeter(label: string, progress: Progress): Meter {
  const { phase, step, total, message, stalledSeconds } = progress;
  const stage = `${phase} ${message} ${stalledSeconds !== undefined}`;
  return { done: step, total, label, detail: describeProgress(progress), stage };
}

/** Shows progress until the sweep ends or `signal` aborts. */
export async function watchSweep(client: Client, sweep: SweepState, signal: AbortSignal): Promise<void> {
  const experiments = await allItems((page) => client.listExperiments(sweep.id, page));
  const names = distinguishing(experiments.map(({ spec }) => spec));
  const cells = new Map(
    experiments.map(({ id, spec, status, provenance }) => [
      id,
      { label: labelOf(spec, names), meterId: provenance.trainingKey, status },
    ]),
  );
  /** The meter of each cell's metric. */
  const scoredBy = new Map<string, string>();
  const display = openDisplay();
  let lostAt: number | null = null;
  display.show(sweep.id, sweepMeter(sweep));
  const refresh = async (): Promise<void> => {
    const state = await client.getSweep(sweep.id);
    display.show(sweep.id, sweepMeter(state));
    lostAt = null;
    if (typeof state.stalledSeconds !== 'number') return;
    // A run that stands still sends no event.
    const running = await allItems((page) =>
      client.listExperiments(sweep.id, { ...page, status: 'running' }),
    );
    for (const { id, progress } of running) {
      const { label, meterId } = cells.get(id)!;
      if (progress?.stalledSeconds !== undefined) display.show(meterId, runMeter(label, progress));
    }
  };
  // The event stream is the one to report a lost server.
  const refresher = repeat(REFRESH_MS, refresh, () => {});
  const onRetry = (error: unknown): void => {
    if (lostAt === null) display.say(`${messageOf(error)}; trying again`);
    if (Date.now() - (lostAt ??= Date.now()) > GIVE_UP_MS) throw error;
  };
  const announce = (label: string, status: Status, meterId?: string): void => {
    if (meterId && status !== 'running') display.remove(meterId);
    if (status === 'succeeded' || status === 'failed') display.say(`${label}: ${status}`);
  };

  try {
    for await (const { type, data } of client.followSweep(sweep.id, {
      after: sweep.lastEventId,
      signal,
      onRetry,
    })) {
      if (type === 'progress') {
        const [id] = data.experimentIds as [string];
        const { label } = cells.get(id)!;
        if (data.metric) scoredBy.set(`${id} ${data.metric}`, data.trainingKey);
        display.show(data.trainingKey, runMeter(data.metric ? `${label}, ${data.metric}` : label, data));
      } else if (type === 'experiment') {
        const cell = cells.get(data.id)!;
        if (data.scoring) {
          const { metric, status } = data.scoring;
          announce(`${cell.label}, ${metric}`, status, scoredBy.get(`${data.id} ${metric}`));
        } else if (data.status !== cell.status) {
          cell.status = data.status;
          announce(cell.label, data.status, cell.meterId);
        }
      }
    }
  } finally {
    await refresher.stop();
    display.close();
  }
}
