import { join } from 'node:path';
import type { Recipe } from '../domain/spec.ts';
import type { Backend, Feeds, MemoryNeed, Pending, Session } from '../engine/backend.ts';
import { type Bucket, bucketOf, chooseBuckets, extendBuckets, layOutInBuckets } from '../engine/buckets.ts';
import { Optimizer } from '../engine/optimizer.ts';
import { type Parameters, type Stored, Transfer } from '../engine/parameters.ts';
import { EXACT, type Room } from '../engine/room.ts';
import type { Variable } from '../engine/variable.ts';
import { seededRandom, shuffled } from '../platform/random.ts';
import { readSafetensors, writeSafetensors } from './checkpoints/safetensors.ts';
import type { StepResult, Training } from './family.ts';
import type { Feeder, Objective, Objectives } from './objective.ts';
import { rateAt, type Schedule } from './schedules.ts';

const CHECKPOINT_FILE = 'training.safetensors';

/** What transformers' Trainer keeps from weight decay: biases, T5's position tables among them, and normalizations. */
const NEVER_DECAYS = /bias|layernorm|(^|[._])norm($|\.)/;

/** The batches that the first buckets are chosen from, however long the run. */
const FORESEEN = { epochs: 10, steps: 10_000, growth: 4 };

/** The batches of a run, as indices of its examples. Each epoch has an order of its own, which follows from the seed. */
export function batchSampler(examples: number, { seed, batchSize }: Recipe): (step: number) => number[] {
  const stepsPerEpoch = Math.ceil(examples / batchSize);
  const indices = Array.from({ length: examples }, (_, index) => index);
  let current = { epoch: -1, order: indices };
  return (step) => {
    const epoch = Math.floor(step / stepsPerEpoch);
    if (epoch !== current.epoch)
      current = { epoch, order: shuffled(indices, seededRandom(seed, 'order', epoch)) };
    const first = (step % stepsPerEpoch) * batchSize;
    return current.order.slice(first, first + batchSize);
  };
}

type Batches<Example> = readonly (readonly Example[])[];

/**
 * Steps in stages that reach at least to a run's end. They start at 0, and where they end does not depend on the
 * run's length, so a resumed or a shorter run pads as an unbroken, longer one does.
 */
function stagesOf(steps: number, stepsPerEpoch: number): number[][] {
  const ends = [Math.min(FORESEEN.epochs * stepsPerEpoch, FORESEEN.steps)];
  while (ends.at(-1)! < steps) ends.push(FORESEEN.growth * ends.at(-1)!);
  return ends.map((end, stage) => [...Array(end).keys()].slice(ends[stage - 1] ?? 0));
}

function partsOf<Example>(batch: readonly Example[], parts: number): Example[][] {
  const count = Math.min(parts, batch.length);
  return Array.from({ length: count }, (_, part) => batch.filter((_, index) => index % count === part));
}

/** Completes a graph with its training programs, and loads it and its weights. Nothing can be added afterwards. */
export class Trainable<Example> {
  readonly session: Session;
  readonly optimizer: Optimizer;
  /** What is saved of the model: all of it, or its adapter. */
  readonly weights: Transfer;
  private readonly state: Transfer;
  private readonly objective: Objective<Example>;
  private readonly plain: Objective<Example> | null;
  private buckets: readonly Bucket<readonly Example[]>[] = [];

  constructor(
    readonly backend: Backend,
    readonly parameters: Parameters,
    objectives: Objectives<Objective<Example>>,
    private readonly recipe: Recipe,
  ) {
    const { graph, trained } = parameters;
    this.objective = objectives.trained;
    this.plain = objectives.plain;
    const decaying = trained.filter(({ parts }) => !NEVER_DECAYS.test(parts[0]!.name));
    const { weightDecay: rate } = recipe;
    this.optimizer = new Optimizer(
      this.objective.loss,
      trained.map(({ variable }) => variable),
      rate ? { rate, weights: new Set(decaying.map(({ variable }) => variable)) } : undefined,
    );
    const named = (prefix: string, variables: readonly Variable[]): Stored[] =>
      variables.map((variable, index) => ({
        variable,
        parts: trained[index]!.parts.map(({ name, shape }) => ({ name: `${prefix}/${name}`, shape })),
      }));
    const { firstMoments, secondMoments } = this.optimizer.adam;
    this.weights = new Transfer(parameters.saved);
    this.state = new Transfer([...trained, ...named('m', firstMoments), ...named('v', secondMoments)]);
    this.session = backend.open(graph);
    new Transfer(parameters.all).load(this.session, parameters.weights);
  }

  saveWeights(path: string): Promise<void> {
    return writeSafetensors(path, this.weights.shapes, this.weights.values(this.session));
  }

  startTraining(examples: readonly Example[], ownSchedule?: Schedule): Training {
    const { session, state, optimizer, recipe } = this;
    const stepsPerEpoch = Math.ceil(examples.length / recipe.batchSize);
    const steps = stepsPerEpoch * recipe.epochs;
    const indicesAt = batchSampler(examples.length, recipe);
    const batchAt = (step: number): Example[] => indicesAt(step).map((index) => examples[index]!);
    let planned: { parts: number; programs: (() => MemoryNeed)[] } | undefined;
    const programs: Training['programs'] = (parts) => {
      if (!this.backend.compiles) return [];
      if (planned?.parts !== parts) {
        const stages = stagesOf(steps, stepsPerEpoch).map((stage) => stage.map(batchAt));
        planned = { parts, programs: this.plan(stages.flat().slice(0, steps), parts, stages) };
      }
      return planned.programs;
    };
    optimizer.reset();
    return {
      stepsPerEpoch,
      programs,
      step: (step, parts) => {
        programs(parts);
        const learningRate = rateAt(step, steps, recipe, ownSchedule);
        return this.step(batchAt(step), parts, step, { ...recipe, learningRate });
      },
      saveCheckpoint: (folder) => {
        optimizer.ensureMoments(session);
        return writeSafetensors(join(folder, CHECKPOINT_FILE), state.shapes, state.values(session));
      },
      loadCheckpoint: async (folder) => {
        state.load(session, await readSafetensors([join(folder, CHECKPOINT_FILE)]));
        optimizer.resume();
      },
      saveWeights: (file) => this.saveWeights(file),
      loadWeights: async (file) => this.weights.load(session, await readSafetensors([file])),
    };
  }

  meanLoss(examples: readonly Example[], parts: number): number {
    const { plain, session } = this;
    if (!plain) throw new Error('a loss can be measured only of a model that was opened with measuresLoss');
    const size = Math.ceil(this.recipe.batchSize / parts);
    const batches = Array.from({ length: Math.ceil(examples.length / size) }, (_, batch) =>
      examples.slice(batch * size, (batch + 1) * size),
    );
    const layOut = plain.layOut.bind(plain);
    const buckets = this.backend.compiles ? chooseBuckets(batches, layOut) : null;
    const share = 1 / examples.reduce((sum, example) => sum + plain.tokens(example), 0);
    return batches.reduce((sum, batch) => {
      const feeder = buckets ? layOutInBuckets(buckets, batch, layOut) : layOut(batch, EXACT);
      return sum + session.run(feeder(share, [0, 0]), [plain.loss])[0]![0]!;
    }, 0);
  }

  /**
   * Chooses the shapes that later batches are padded to: from the first of `stages`, and for what each further one
   * leaves over. Gives what compiles those that `batches` take, the largest first.
   */
  plan(batches: Batches<Example>, parts: number, stages = [batches]): (() => MemoryNeed)[] {
    if (!this.backend.compiles) return [];
    const piecesOf = (some: Batches<Example>): Batches<Example> =>
      some.flatMap((batch) => partsOf(batch, parts));
    this.buckets = chooseBuckets(piecesOf(stages[0]!), this.layOut);
    for (const stage of stages.slice(1))
      this.buckets = extendBuckets(this.buckets, piecesOf(stage), this.layOut);
    const taken = new Set(piecesOf(batches).map((piece) => bucketOf(this.buckets, piece, this.layOut)));
    return this.buckets
      .filter((bucket) => taken.has(bucket))
      .toReversed()
      .map((bucket) => () => {
        const feeds = layOutInBuckets([bucket], bucket.example, this.layOut)(1, [0, 0]);
        return this.optimizer.prepare(this.session, feeds, parts > 1)!;
      });
  }

  feeds(examples: readonly Example[], share: number, seed: readonly [number, number]): Feeds {
    const feeder = this.backend.compiles
      ? layOutInBuckets(this.buckets, examples, this.layOut)
      : this.layOut(examples, EXACT);
    return feeder(share, seed);
  }

  step(batch: readonly Example[], parts: number, step: number, recipe: Recipe): Pending<StepResult> {
    const tokens = batch.reduce((sum, example) => sum + this.objective.tokens(example), 0);
    const feeds = partsOf(batch, parts).map((examples, part) => {
      const random = seededRandom(recipe.seed, 'dropout', step, part);
      return this.feeds(examples, 1 / tokens, [
        Math.floor(random() * 2 ** 30),
        Math.floor(random() * 2 ** 30),
      ]);
    });
    const { learningRate, clipNorm } = recipe;
    const update = this.optimizer.step(this.session, feeds, { step, learningRate, clipNorm });
    return { finished: update.finished, wait: () => ({ ...update.wait(), tokens }) };
  }

  private readonly layOut = (examples: readonly Example[], room: Room): Feeder =>
    this.objective.layOut(examples, room);
}
