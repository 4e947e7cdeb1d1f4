import { browseRows, type RowRequest, type RowWindow } from '../../../lib/datasets/browse.ts';
import { countCurveRows, type CurveSettings } from '../../../lib/datasets/curve-rows.ts';
import { maskingExamples } from '../../../lib/datasets/example.ts';
import { findLeaks, findValidationLeaks } from '../../../lib/datasets/leaks.ts';
import { findLessons, type Lessons } from '../../../lib/datasets/lessons.ts';
import { loadCorrectionReport, loadRows, loadSplits } from '../../../lib/datasets/load.ts';
import { alignOutputs } from '../../../lib/datasets/readers/align.ts';
import { unpacked } from '../../../lib/datasets/readers/parquet.ts';
import { readTexts } from '../../../lib/datasets/readers/predictions.ts';
import { previewFile } from '../../../lib/datasets/readers/preview.ts';
import { datasetStatistics } from '../../../lib/datasets/statistics.ts';
import { packSplit } from '../../../lib/datasets/upload.ts';
import type { Scored } from '../../../lib/domain/attempt.ts';
import type {
  CorrectionReport,
  DataSource,
  Leaks,
  Row,
  Split,
  DatasetVersion,
  ValidationLeaks,
} from '../../../lib/domain/dataset.ts';
import type { PlannedExperiment } from '../../../lib/domain/plan.ts';
import type { FileKind, Preview, Reading, ReadOptions } from '../../../lib/domain/reading.ts';
import type { Objection } from '../../../lib/domain/spec.ts';
import { checkUpload, scoreUpload } from '../../../lib/evaluation/score-upload.ts';
import { score, type ScoreResponse, type ScoreRequest } from '../../../lib/metrics/request.ts';
import type { Trial } from '../../../lib/planning/prompt-trial.ts';
import { InvalidInputError, messageOf } from '../../../lib/platform/errors.ts';
import { decodeText } from '../../../lib/platform/text.ts';
import { FILE_BYTES, type OutputsQuery } from '../../../lib/protocol/uploads.ts';
import { computeComparison } from '../../../lib/reports/comparison.ts';
import { contrastExperiments } from '../../../lib/reports/contrast.ts';
import type { Contrast, ContrastQuery } from '../../../lib/reports/contrast-schema.ts';
import type { DescribedDataset } from '../../../lib/reports/types.ts';
import { readOutline } from '../../../lib/store/archive/outline.ts';
import { outcomeOf, type Outcome } from './refusals.ts';

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new InvalidInputError(`the body is not valid JSON: ${messageOf(error)}`);
  }
}

type Slice = [start: number, end: number];
export type CorrectionWindow = CorrectionReport & { changedRows: number };

/** The work that would hold up the event loop. */
export class Tasks {
  constructor(private readonly source: DataSource) {}

  comparison = computeComparison;

  readOutline = readOutline;

  score(body: Uint8Array, encoding?: string): ScoreResponse {
    return score(parseJson(decodeText(body, encoding)) as ScoreRequest);
  }

  readUpload = packSplit;

  browse(request: RowRequest): Promise<RowWindow> {
    return browseRows(request, this.source);
  }

  async preview(kind: FileKind, file: Uint8Array, options: ReadOptions): Promise<Preview> {
    return previewFile(kind, await unpacked(file, FILE_BYTES[kind]), options);
  }

  async describe(data: DatasetVersion): Promise<DescribedDataset> {
    const splits = await loadSplits(data, this.source);
    const examples = maskingExamples(splits.train ?? splits.test ?? splits.validation ?? []);
    return { name: data.name, statistics: datasetStatistics(splits), examples };
  }

  async rows(data: DatasetVersion, split: Split, slice: Slice): Promise<Row[]> {
    return (await loadRows(data, split, this.source)).slice(...slice);
  }

  async corrections(data: DatasetVersion, most: number, slice: Slice): Promise<CorrectionWindow> {
    const { names, changes } = await loadCorrectionReport(data, most, this.source);
    return { names, changes: changes.slice(...slice), changedRows: changes.length };
  }

  async readOutputs(
    data: DatasetVersion,
    file: Uint8Array,
    query: OutputsQuery,
  ): Promise<{ outputs: string[]; warnings: string[]; read: Reading }> {
    const rows = await loadRows(data, 'test', this.source);
    const texts = readTexts(await unpacked(file, FILE_BYTES.predictions), query);
    const { outputs, read } = alignOutputs(texts, rows.slice(0, query.testLimit));
    return { outputs, warnings: checkUpload(outputs, rows), read };
  }

  scoreUpload(experiment: PlannedExperiment, outputs: string[]): Promise<Scored> {
    return scoreUpload(experiment, outputs, this.source);
  }

  contrast(baseline: string, system: string, query: ContrastQuery): Contrast {
    return contrastExperiments(JSON.parse(baseline), JSON.parse(system), query);
  }

  curveRows(settings: CurveSettings, data: DatasetVersion): Promise<number | null> {
    return countCurveRows(settings, data, this.source);
  }

  leaks(training: DatasetVersion, test: DatasetVersion, testLimit: number | null): Promise<Leaks | null> {
    return findLeaks(training, test, testLimit, this.source);
  }

  lessons(data: DatasetVersion): Promise<Lessons> {
    return findLessons(data, this.source);
  }

  /** Few sweeps need the tokenizers that it loads. */
  async tryPrompts(trial: Trial): Promise<Objection[]> {
    return (await import('../../../lib/planning/prompt-trial.ts')).objectionsToPrompts(trial, this.source);
  }

  validationLeaks(training: DatasetVersion, test: DatasetVersion): Promise<ValidationLeaks> {
    return findValidationLeaks(training, test, this.source);
  }
}

/** Uploaded splits by hash, read beforehand because a thread has no database. */
export type StoredFiles = Record<string, Uint8Array>;

export function runTask([name, inputs, files]: [keyof Tasks, unknown[], StoredFiles]): Promise<Outcome> {
  const tasks = new Tasks({ readStored: (hash) => Promise.resolve(files[hash]!) });
  return outcomeOf(() => Reflect.apply(tasks[name], tasks, inputs));
}
