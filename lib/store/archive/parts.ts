import type { ScoredPrediction } from '../../domain/results.ts';
import { damaged, readRecords } from './read.ts';
import type { RecordOf } from './version-3.ts';

export type DatasetPart = { type: 'dataset'; hash: string; pieces: Buffer[] };
export type ColumnsPart = Omit<DatasetPart, 'type'> & { type: 'columns' };
export type EvaluationPart = RecordOf<'evaluation'> & {
  predictions: ScoredPrediction[];
  prompts?: RecordOf<'prompts'>;
  scores: RecordOf<'score'>[];
  ratings: RecordOf<'rating'>[];
};

/** A record with the lines that continue it. */
export type Part =
  | DatasetPart
  | ColumnsPart
  | EvaluationPart
  | RecordOf<'sweep' | 'kept' | 'pin' | 'training' | 'experiment' | 'end'>;

const bytesOf = ({ content }: { content: string }): Buffer => Buffer.from(content, 'base64');

function addPredictions(part: Part | undefined, rows: readonly ScoredPrediction[]): void {
  for (const row of rows) {
    if (
      part?.type !== 'evaluation' ||
      part.predictions.length === (part.result?.rows ?? 0) ||
      row.index <= (part.predictions.at(-1)?.index ?? -1)
    ) {
      throw damaged('it holds a surplus prediction');
    }
    part.predictions.push(row);
  }
}

function completed(part: Part): Part {
  const due = part.type === 'evaluation' ? (part.result?.rows ?? 0) - part.predictions.length : 0;
  if (due > 0) throw damaged(`it lacks ${due} predictions`);
  return part;
}

/** Holds one part at a time, and throws unless the last is the end mark. */
export async function* readParts(path: string): AsyncGenerator<Part> {
  let part: Part | undefined;
  for await (const record of readRecords(path)) {
    if (part?.type === 'end') throw damaged('it goes on after its end mark');
    if (record.type === 'predictions') addPredictions(part, record.rows);
    else if (record.type === 'piece') {
      if (part?.type !== 'dataset' && part?.type !== 'columns')
        throw damaged('it holds a piece of no dataset');
      part.pieces.push(bytesOf(record));
    } else if (record.type === 'prompts' || record.type === 'score' || record.type === 'rating') {
      if (part?.type !== 'evaluation' || !part.result)
        throw damaged(`a line of the type ${record.type} follows no result`);
      if (record.type === 'prompts') part.prompts = record;
      else if (record.type === 'score') part.scores.push(record);
      else part.ratings.push(record);
    } else {
      if (part) yield completed(part);
      if (record.type === 'dataset' || record.type === 'columns')
        part = { type: record.type, hash: record.hash, pieces: [bytesOf(record)] };
      else
        part =
          record.type === 'evaluation' ? { ...record, predictions: [], scores: [], ratings: [] } : record;
    }
  }
  if (part?.type !== 'end') throw damaged('it is cut short');
}
