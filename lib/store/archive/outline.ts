import { type ColumnStatistics, SPLITS, type SplitStatistics } from '../../domain/dataset.ts';
import type { Attachments } from './attachments.ts';
import { readParts } from './parts.ts';
import { damaged } from './read.ts';
import { verifyAdded, verifyColumns, verifyDataset, verifyEvaluation, verifyPrompts } from './verify.ts';
import type { RecordOf } from './version-3.ts';

/** An archive without its bulk. */
export interface Outline extends Attachments {
  sweep: RecordOf<'sweep'>;
  /** By hash. */
  datasets: Map<string, SplitStatistics>;
  columns: Map<string, ColumnStatistics>;
  trainings: Omit<RecordOf<'training'>, 'attempts' | 'losses' | 'curve'>[];
  evaluations: RecordOf<'evaluation'>[];
  experiments: RecordOf<'experiment'>[];
  /** It holds ratings, or the scores of a model. */
  hasAdded: boolean;
}

function checkWhole({
  sweep,
  datasets,
  columns,
  pins,
  kept,
  trainings,
  evaluations,
  experiments,
}: Outline): void {
  const distinct = new Set(experiments.map(({ id }) => id)).size;
  if (distinct !== experiments.length || distinct !== sweep.counts.experiments) {
    throw damaged(`it should hold ${sweep.counts.experiments} distinct experiments`);
  }
  const keys = new Set(evaluations.map(({ key }) => key));
  const orphan = experiments.find(({ evaluationKey }) => !keys.has(evaluationKey));
  if (orphan) throw damaged(`it lacks the evaluation of experiment ${orphan.id}`);
  const validated = evaluations.flatMap(({ validationData }) => validationData ?? []);
  const versions = [...[...trainings, ...evaluations].map((record) => record.data), ...validated];
  for (const data of [...versions.filter(({ origin }) => origin === 'uploaded'), ...pins]) {
    if (SPLITS.some((split) => data[split] && !datasets.has(data[split]))) {
      throw damaged(`it lacks rows of the dataset ${JSON.stringify(data.name)}`);
    }
  }
  for (const { name, rows, columns: hash } of kept) {
    if (!columns.has(hash) || columns.get(hash)!.rows !== datasets.get(rows)?.rows)
      throw damaged(`it lacks the columns of some rows of the dataset ${JSON.stringify(name)}`);
  }
}

/** Reads a whole archive, and throws unless every part of it is there and sound. It takes as long as scoring. */
export async function readOutline(path: string): Promise<Outline> {
  let sweep: Outline['sweep'] | undefined;
  const datasets: Outline['datasets'] = new Map();
  const columns: Outline['columns'] = new Map();
  const { pins, kept }: Attachments = { pins: [], kept: [] };
  const trainings = new Map<string, Outline['trainings'][number]>();
  const evaluations: Outline['evaluations'] = [];
  const experiments: Outline['experiments'] = [];
  let hasAdded = false;

  for await (const part of readParts(path)) {
    if (part.type === 'sweep') sweep = part;
    else if (part.type === 'dataset') datasets.set(part.hash, verifyDataset(part));
    else if (part.type === 'columns') columns.set(part.hash, await verifyColumns(part));
    else if (part.type === 'pin') pins.push(part);
    else if (part.type === 'kept') kept.push(part);
    else if (part.type === 'experiment') experiments.push(part);
    else if (part.type === 'training') {
      const { attempts: _attempts, losses: _losses, curve: _curve, ...training } = part;
      trainings.set(part.key, training);
    } else if (part.type === 'evaluation') {
      if (!trainings.has(part.trainingKey)) throw damaged(`it lacks the training ${part.trainingKey}`);
      verifyEvaluation(part);
      verifyPrompts(part);
      verifyAdded(part);
      const { predictions: _predictions, prompts: _prompts, scores, ratings, ...evaluation } = part;
      hasAdded ||= scores.length + ratings.length > 0;
      evaluations.push(evaluation);
    }
  }
  if (!sweep) throw damaged('it lacks its sweep');
  const outline = {
    sweep,
    datasets,
    columns,
    pins,
    kept,
    trainings: [...trainings.values()],
    evaluations,
    experiments,
    hasAdded,
  };
  checkWhole(outline);
  return outline;
}
