// verbalab's side of the benchmarks. Each function sets a contestant up and gives what a request runs.
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { spell } from '../../lib/domain/marked-text.ts';
import { type Masking, type Recipe, DEFAULTS } from '../../lib/domain/spec.ts';
import type { Backend, Pending } from '../../lib/engine/backend.ts';
import { type EngineName, loadBackend } from '../../lib/engine/runtime/engines.ts';
import { sizeOf, type Values } from '../../lib/engine/shape.ts';
import { scoreExamples } from '../../lib/metrics/scores.ts';
import type { StepResult, Training } from '../../lib/models/family.ts';
import { withAdapter } from '../../lib/models/pretrained/adapter.ts';
import { PretrainedVerbalizer } from '../../lib/models/pretrained/verbalizer.ts';
import type { Pair } from '../../lib/models/seq2seq/objective.ts';
import { withConfig } from '../parity.ts';
import { loadModel, promptEncoder, testItems, trainingExamples } from '../workload.ts';

export interface Settings {
  model: string;
  device: 'cpu' | 'cuda';
  engine: EngineName;
  recipe?: Partial<Recipe>;
}

type Contestant<Request, Result> = Promise<(request: Request) => Result>;

let backend: Backend | undefined;

export async function backendFor({ engine, device }: Settings): Promise<Backend> {
  return (backend = await loadBackend(engine, device === 'cuda' ? 'gpu' : 'cpu', { report: console.error }));
}

export const peakDeviceBytes = (): number | null => backend?.peakDeviceBytes() ?? null;

async function open(settings: Settings): Promise<{ verbalizer: PretrainedVerbalizer; recipe: Recipe }> {
  const model = await loadModel(settings.model);
  const recipe = { ...model.recipe, ...settings.recipe };
  const checkpoint =
    recipe.adapter === 'lora' ? withAdapter(model.checkpoint, recipe.loraRank, recipe) : model.checkpoint;
  return { verbalizer: new PretrainedVerbalizer(await backendFor(settings), checkpoint, recipe), recipe };
}

/** As a trainer runs them: each is started before the one before it is waited for. Gives their losses. */
function inTurn(count: number, start: (step: number) => Pending<StepResult>): number[] {
  const losses: number[] = [];
  let running: Pending<StepResult> | undefined;
  for (let step = 0; step <= count; step++) {
    const next = step < count ? start(step) : undefined;
    if (running) losses.push(running.wait().loss);
    running = next;
  }
  return losses;
}

const runSteps = (run: Training, steps: number, first = 0): number[] =>
  inTurn(steps, (step) => run.step(first + step, 1));

/** Its batches are padded as those of a whole run are. Gives the seconds that the host took to start the steps. */
export async function training(settings: Settings & { masking?: Masking }): Contestant<Pair[][], number> {
  const { verbalizer, recipe } = await open(settings);
  const { checkpoint, network } = verbalizer;
  const encoder = checkpoint.blueprint.decoderOnly ? await promptEncoder(checkpoint, 0) : verbalizer.encoder;
  const run = network.startTraining(encoder.pairs(await trainingExamples(settings.masking ?? 'answer')));
  for (const compile of run.programs(1)) compile();
  let step = 0;
  return (batches) => {
    let milliseconds = 0;
    inTurn(batches.length, (at) => {
      const started = performance.now();
      const pending = network.model.step(batches[at]!, 1, step++, recipe);
      milliseconds += performance.now() - started;
      return pending;
    });
    return milliseconds / 1000;
  };
}

/** Milliseconds for each kind of op, in a training step on `pairs` or in decoding `sources`; none from an engine that cannot tell. */
export async function profile(
  settings: Settings,
): Contestant<{ pairs?: Pair[]; sources?: number[][] }, Record<string, number>> {
  const { verbalizer, recipe } = await open(settings);
  const { network } = verbalizer;
  const { session, backend } = network.model;
  let times: Record<string, number> = {};
  const start = session.start.bind(session);
  session.start = (feeds, fetches) => {
    let results: Pending<Values[]> | undefined;
    for (const [op, milliseconds] of backend.profile?.(() => (results = start(feeds, fetches))) ?? [])
      times[op] = (times[op] ?? 0) + milliseconds;
    return results ?? start(feeds, fetches);
  };
  return ({ pairs, sources }) => {
    times = {};
    if (pairs) network.model.step(pairs, 1, 0, recipe).wait();
    if (sources) network.generate(sources, { ...DEFAULTS, maxNewTokens: 64 });
    return times;
  };
}

/** Goes on for so many steps, then writes a checkpoint. Gives the resident size. */
export async function longRun(settings: Settings): Contestant<number, Promise<number>> {
  const run = (await open(settings)).verbalizer.startTraining(await trainingExamples('answer'));
  let step = 0;
  return async (steps) => {
    runSteps(run, steps, (step += steps) - steps);
    const folder = await mkdtemp(join(tmpdir(), 'verbalab-bench-'));
    await run.saveCheckpoint(folder).finally(() => rm(folder, { recursive: true }));
    return process.memoryUsage.rss();
  };
}

/** The graph of a 12+12-layer T5 with next to no arithmetic in it, so that a step is all overhead. */
export async function overhead(settings: Settings): Contestant<number, unknown> {
  const { checkpoint, recipe } = await loadModel('t5-small');
  const sizes: Record<number, number> = { 512: 8, 2048: 8, 32_128: 64 };
  const shape = (name: string): number[] | undefined =>
    checkpoint.weights.shape(name.replace(/block\.\d+/, 'block.0'))?.map((size) => sizes[size] ?? size);
  const tiny = {
    ...withConfig(checkpoint, { d_model: 8, d_kv: 1, num_layers: 12 }),
    weights: {
      shape,
      read: (name: string) => new Float32Array(sizeOf(shape(name)!)).map((_, at) => Math.sin(at) / 4),
    },
  };
  const { network } = new PretrainedVerbalizer(await backendFor(settings), tiny, recipe);
  const run = network.startTraining([{ source: [5, 6, 7, 1], target: [8, 9, 10, 1] }]);
  return (steps) => runSteps(run, steps);
}

/** A model that writes sentences of a realistic length, for the decoders to race on. */
export async function fineTuning(settings: Settings & { steps: number }): Contestant<string, Promise<void>> {
  const { verbalizer } = await open({ ...settings, recipe: { ...settings.recipe, learningRate: 1e-3 } });
  return async (folder) => {
    runSteps(verbalizer.startTraining(await trainingExamples('answer')), settings.steps);
    await mkdir(`${folder}.partial`, { recursive: true });
    await verbalizer.save(`${folder}.partial`);
    await rename(`${folder}.partial`, folder);
  };
}

export async function decoding(
  settings: Settings & { cap: number; stops?: number[] },
): Contestant<number[][], number[][]> {
  const { network } = (await open(settings)).verbalizer;
  return (sources) =>
    network
      .generate(sources, { ...DEFAULTS, maxNewTokens: settings.cap, stops: settings.stops })
      .map(({ ids }) => ids);
}

/** One epoch on so many rows, then decoding and scoring as many. */
export async function pipeline(settings: Settings): Contestant<number, number> {
  const { verbalizer } = await open(settings);
  const [examples, items] = [await trainingExamples('answer'), await testItems('answer')];
  return (rows) => {
    const run = verbalizer.startTraining(examples.slice(0, rows));
    runSteps(run, run.stepsPerEpoch);
    const inputs = items.slice(0, rows).map(({ input }) => input);
    const outputs = verbalizer.decode(inputs, { ...DEFAULTS, maxNewTokens: 512 });
    const scored = outputs.map(({ template }, row) => ({ ...items[row]!, hypothesis: spell(template) }));
    return scoreExamples(scored, 2).scores.bleu.score;
  };
}
