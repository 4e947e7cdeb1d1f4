import { totalmem } from 'node:os';
import { type EndpointSlot, endpointId } from '../../lib/domain/endpoint.ts';
import { enginesFor } from '../../lib/engine/runtime/engines.ts';
import { type Endpoint, readEndpoints } from '../../lib/models/endpoint/config.ts';
import { messageOf } from '../../lib/platform/errors.ts';
import type { WorkerContext } from './context.ts';
import { type RunningSlot, startSlot } from './slot.ts';

/** One slot for each endpoint, beside those of the devices. They follow the file as it changes. */
export class EndpointSlots implements RunningSlot {
  private readonly current = new Map<string, EndpointSlot & { running: RunningSlot }>();
  /** Also those that have left the file, and may still have a job in hand. */
  private readonly started: RunningSlot[] = [];
  private closed = false;
  private fault: string | undefined;

  constructor(
    private readonly context: WorkerContext,
    private nextIndex: number,
  ) {}

  /** Reads the file again, and gives what to announce. A file that is broken has no endpoints. */
  async refresh(): Promise<EndpointSlot[]> {
    const wanted = new Map((await this.read()).map((endpoint) => [endpointId(endpoint), endpoint]));
    for (const [id, { running }] of this.current) {
      if (wanted.has(id)) continue;
      this.current.delete(id);
      void running.close();
    }
    for (const [id, { model, revision }] of wanted) {
      if (this.current.has(id) || this.closed) continue;
      const slot = this.nextIndex++;
      this.current.set(id, { model, revision, slot, running: this.start(id, slot) });
    }
    return [...this.current.values()].map(({ model, revision, slot }) => ({ model, revision, slot }));
  }

  idleSeconds(): number {
    return Math.min(process.uptime(), ...this.started.map((slot) => slot.idleSeconds()));
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all(this.started.map((slot) => slot.close()));
  }

  private start(endpoint: string, index: number): RunningSlot {
    // The engine is never loaded.
    const [engine] = enginesFor(this.context.settings.engine, 'cpu');
    const place = { index, gpuId: null, name: endpoint, engine, memoryBytes: totalmem(), threads: undefined };
    this.started.push(startSlot(this.context, { ...place, endpoint }));
    return this.started.at(-1)!;
  }

  private async read(): Promise<Endpoint[]> {
    try {
      const endpoints = await readEndpoints();
      this.fault = undefined;
      return endpoints;
    } catch (error) {
      if (this.fault !== messageOf(error)) this.context.log.warn((this.fault = messageOf(error)));
      return [];
    }
  }
}
