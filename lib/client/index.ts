export { allItems, Client } from './client.ts';
export { ApiError, ConnectionError, isTransient } from './errors.ts';

export type { NumberedRow, Row as DatasetRow } from '../domain/dataset.ts';
export type { Experiment } from '../domain/experiment.ts';
export type { Progress } from '../domain/progress.ts';
export type { Preview, Reading, ReadOptions } from '../domain/reading.ts';
export type { Spec } from '../domain/spec.ts';
export type { Status } from '../domain/status.ts';
export type { Sweep as SweepFile, SweepLabels } from '../domain/sweep.ts';
export type { UploadedPredictions } from '../domain/upload.ts';
export type { ScoreRequest, ScoreResponse } from '../metrics/request.ts';
export type { Page, Problem } from '../protocol/common.ts';
export type {
  Corrections,
  Dataset,
  DatasetHistoryEntry,
  DatasetRestoration,
  DatasetSummary,
  RowPage,
} from '../protocol/datasets.ts';
export type { Curves, LogLine } from '../protocol/experiments.ts';
export type { ModelFolder, Verbalization, VerbalizeRequest } from '../protocol/models.ts';
export type { Caller, Readiness, Worker } from '../protocol/operations.ts';
export type {
  NumberedPrediction as Prediction,
  PredictionFilter,
  PredictionQuery,
} from '../protocol/predictions.ts';
export type { Prompt } from '../domain/prompt.ts';
export type { MetricsRequest } from '../protocol/sweeps.ts';
export type { Rating, RatingOptions, RatingWithValues, StoredRating } from '../protocol/ratings.ts';
export type {
  FoundExperiment,
  ResultChoices,
  ResultFilter,
  ResultQuery,
  ResultRow,
} from '../protocol/results.ts';
export type { DryRun, ImportedSweep, SweepState, SweepSummary } from '../protocol/sweeps.ts';
export type { Contrast } from '../reports/contrast-schema.ts';
export type { DownloadName, Downloads } from '../reports/downloads.ts';
export type { TableName, TableQuery } from '../reports/query.ts';
export type { TableFormat } from '../reports/render.ts';
export type { Table } from '../reports/types.ts';
export type { FollowOptions, SweepEvent } from './events.ts';
export type { ClientOptions } from './transport.ts';
