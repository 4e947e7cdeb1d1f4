import type { Split } from '../domain/dataset.ts';
import type { Experiment } from '../domain/experiment.ts';
import type { FileKind, Preview, ReadOptions } from '../domain/reading.ts';
import type { Sweep as SweepFile, SweepLabels } from '../domain/sweep.ts';
import type { UploadedPredictions } from '../domain/upload.ts';
import type { ScoreRequest, ScoreResponse } from '../metrics/request.ts';
import type { Page, PageQuery, EncodingQuery } from '../protocol/common.ts';
import type {
  CorrectionQuery,
  Corrections,
  Dataset,
  DatasetHistoryEntry,
  DatasetRestoration,
  DatasetSummary,
  RowPage,
  RowQuery,
  Upload as UploadedSplit,
  UploadQuery,
} from '../protocol/datasets.ts';
import type { RowStatistics } from '../protocol/evidence.ts';
import type { Curves, LogLine, LogQuery } from '../protocol/experiments.ts';
import type { ModelFolder, Verbalization, VerbalizeRequest } from '../protocol/models.ts';
import type { Caller, Readiness, Worker } from '../protocol/operations.ts';
import type { NumberedPrediction, PredictionFilter, PredictionQuery } from '../protocol/predictions.ts';
import type { Prompt } from '../domain/prompt.ts';
import type { Rating, RatingOptions, RatingWithValues, StoredRating } from '../protocol/ratings.ts';
import type {
  FoundExperiment,
  ResultChoices,
  ResultFilter,
  ResultFormat,
  ResultQuery,
  ResultRow,
} from '../protocol/results.ts';
import type {
  DryRun,
  ImportedSweep,
  StatusQuery,
  SweepQuery,
  MetricsRequest,
  SweepState,
  SweepSummary,
} from '../protocol/sweeps.ts';
import type { TableList } from '../protocol/tables.ts';
import type { OutputsQuery, OutputsUpload } from '../protocol/uploads.ts';
import type { Contrast } from '../reports/contrast-schema.ts';
import type { DownloadName, Downloads } from '../reports/downloads.ts';
import type { TableName, TableQuery } from '../reports/query.ts';
import type { TableFormat } from '../reports/render.ts';
import type { Table } from '../reports/types.ts';
import { followSweep, type FollowOptions, type SweepEvent } from './events.ts';
import {
  path,
  Transport,
  type ClientOptions,
  type Query,
  type RequestOptions,
  type Upload,
} from './transport.ts';

function asJson(value: unknown): RequestOptions {
  return { headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(value) };
}

function asFile(body: Upload): RequestOptions {
  return { headers: { 'Content-Type': 'application/octet-stream' }, body };
}

/** A sweep is an object, or the text or bytes of a YAML or JSON file. */
function asSweep(sweep: SweepFile | Upload): RequestOptions {
  const isFile = typeof sweep === 'string' || sweep instanceof Uint8Array || sweep instanceof Blob;
  return isFile ? { headers: { 'Content-Type': 'application/yaml' }, body: sweep } : asJson(sweep);
}

/** One method for each operation of the API, under the operation's id. It runs in Node and in browsers. */
export class Client {
  readonly #transport: Transport;

  constructor(options: ClientOptions) {
    this.#transport = new Transport(options);
  }

  get url(): string {
    return this.#transport.url;
  }

  #get<Result>(route: string, query?: Query): Promise<Result> {
    return this.#transport.json('GET', route, { query });
  }

  async #text(route: string, query: Query): Promise<string> {
    return (await this.#transport.send('GET', route, { query })).text();
  }

  submitSweep(
    sweep: SweepFile | Upload,
    { idempotencyKey, encoding }: { idempotencyKey?: string } & EncodingQuery = {},
  ): Promise<SweepState> {
    const { headers, body } = asSweep(sweep);
    return this.#transport.json('POST', '/v1/sweeps', {
      headers: { ...headers, 'Idempotency-Key': idempotencyKey },
      query: { encoding },
      body,
    });
  }

  dryRun(sweep: SweepFile | Upload, query?: EncodingQuery): Promise<DryRun> {
    return this.#transport.json('POST', '/v1/sweeps', {
      ...asSweep(sweep),
      query: { ...query, dryRun: true },
    });
  }

  listSweeps(query?: Partial<SweepQuery>): Promise<Page<SweepSummary>> {
    return this.#get('/v1/sweeps', query);
  }

  getSweep(id: string): Promise<SweepState> {
    return this.#get(path`/v1/sweeps/${id}`);
  }

  updateSweep(id: string, labels: Partial<SweepLabels>): Promise<SweepState> {
    return this.#transport.json('PATCH', path`/v1/sweeps/${id}`, asJson(labels));
  }

  cancelSweep(id: string): Promise<SweepState> {
    return this.#transport.json('POST', path`/v1/sweeps/${id}/cancel`);
  }

  /** Scores a sweep's stored predictions by further metrics. */
  addMetrics(id: string, request: MetricsRequest): Promise<SweepState> {
    return this.#transport.json('POST', path`/v1/sweeps/${id}/metrics`, asJson(request));
  }

  retrySweep(id: string): Promise<SweepState> {
    return this.#transport.json('POST', path`/v1/sweeps/${id}/retry`);
  }

  async deleteSweep(id: string): Promise<void> {
    await this.#transport.send('DELETE', path`/v1/sweeps/${id}`);
  }

  /** Ends once the sweep has, and outlasts a restart of the server. */
  followSweep(id: string, options: FollowOptions = {}): AsyncGenerator<SweepEvent> {
    return followSweep(this.#transport, id, options);
  }

  exportSweep(id: string): Promise<Response> {
    return this.#transport.send('GET', path`/v1/sweeps/${id}/archive`);
  }

  importSweep(archive: Upload): Promise<ImportedSweep> {
    return this.#transport.json('POST', '/v1/archives', asFile(archive));
  }

  listTables(sweepId: string): Promise<TableList> {
    return this.#get(path`/v1/sweeps/${sweepId}/tables`);
  }

  getTable(sweepId: string, name: TableName, query?: TableQuery): Promise<Table> {
    return this.#get(path`/v1/sweeps/${sweepId}/tables/${name}`, query);
  }

  getTableAs(sweepId: string, name: TableName, format: TableFormat, query?: TableQuery): Promise<string> {
    return this.#text(path`/v1/sweeps/${sweepId}/tables/${name}`, { ...query, format });
  }

  /** Those that suit the results of all sweeps that the filter keeps. */
  listResultTables(filter?: ResultFilter): Promise<TableList> {
    return this.#get('/v1/tables', filter);
  }

  getResultTable(name: TableName, query?: ResultFilter & TableQuery): Promise<Table> {
    return this.#get(path`/v1/tables/${name}`, query);
  }

  getResultTableAs(name: TableName, format: TableFormat, query?: ResultFilter & TableQuery): Promise<string> {
    return this.#text(path`/v1/tables/${name}`, { ...query, format });
  }

  /** `dataset` names the test set, whatever the systems were trained on. */
  getLeaderboard(query: ResultFilter & TableQuery & { dataset: string }): Promise<Table> {
    return this.#get('/v1/leaderboard', query);
  }

  findExperiments(
    query?: Partial<ResultQuery & PageQuery>,
  ): Promise<Page<FoundExperiment> & { total: number }> {
    return this.#get('/v1/experiments', query);
  }

  /** All the rows, unless the query has a limit. */
  listResults(query?: Partial<ResultQuery & PageQuery>): Promise<ResultRow[]> {
    return this.#get('/v1/results', query);
  }

  listResultsAs(format: ResultFormat, query?: Partial<ResultQuery & PageQuery>): Promise<string> {
    return this.#text('/v1/results', { ...query, format });
  }

  getResultChoices(filter?: ResultFilter): Promise<ResultChoices> {
    return this.#get('/v1/results/choices', filter);
  }

  listExperiments(sweepId: string, query?: Partial<StatusQuery>): Promise<Page<Experiment>> {
    return this.#get(path`/v1/sweeps/${sweepId}/experiments`, query);
  }

  getExperiment(id: string): Promise<Experiment> {
    return this.#get(path`/v1/experiments/${id}`);
  }

  getCurves(id: string): Promise<Curves> {
    return this.#get(path`/v1/experiments/${id}/curves`);
  }

  listLogLines(id: string, query?: Partial<LogQuery>): Promise<Page<LogLine>> {
    return this.#get(path`/v1/experiments/${id}/log`, query);
  }

  listPredictions(id: string, query?: Partial<PredictionQuery>): Promise<Page<NumberedPrediction>> {
    return this.#get(path`/v1/experiments/${id}/predictions`, query);
  }

  compareExperiments(
    id: string,
    query: { baseline: string; metric?: Contrast['metric']; top?: number },
  ): Promise<Contrast> {
    return this.#get(path`/v1/experiments/${id}/comparison`, query);
  }

  listDownloads(id: string, query?: PredictionFilter): Promise<Downloads> {
    return this.#get(path`/v1/experiments/${id}/downloads`, query);
  }

  download(id: string, file: DownloadName, query?: PredictionFilter): Promise<Response> {
    return this.#transport.send('GET', path`/v1/experiments/${id}/downloads/${file}`, { query });
  }

  getPrompt(id: string, row: number): Promise<Prompt> {
    return this.#get(path`/v1/experiments/${id}/prompt`, { row });
  }

  listRatings(id: string, query?: Partial<PageQuery>): Promise<Page<Rating>> {
    return this.#get(path`/v1/experiments/${id}/ratings`, query);
  }

  getRating(id: string, name: string): Promise<RatingWithValues> {
    return this.#get(path`/v1/experiments/${id}/ratings/${name}`);
  }

  /** One number for each prediction, with null for one that is not rated; or a file of them. */
  putRating(
    id: string,
    name: string,
    values: (number | null)[] | Upload,
    query?: RatingOptions,
  ): Promise<StoredRating> {
    const body = Array.isArray(values) ? asJson(values) : asFile(values);
    return this.#transport.json('PUT', path`/v1/experiments/${id}/ratings/${name}`, { ...body, query });
  }

  async deleteRating(id: string, name: string, query?: Pick<RatingOptions, 'rater'>): Promise<void> {
    await this.#transport.send('DELETE', path`/v1/experiments/${id}/ratings/${name}`, { query });
  }

  listStatistics(id: string, query?: Partial<PageQuery>): Promise<Page<RowStatistics>> {
    return this.#get(path`/v1/experiments/${id}/statistics`, query);
  }

  downloadExperimentData(id: string, hash: string): Promise<Response> {
    return this.#transport.send('GET', path`/v1/experiments/${id}/data/${hash}`);
  }

  verbalize(id: string, request: VerbalizeRequest): Promise<Verbalization> {
    return this.#transport.json('POST', path`/v1/experiments/${id}/verbalize`, asJson(request));
  }

  getModelFolder(id: string): Promise<ModelFolder> {
    return this.#get(path`/v1/experiments/${id}/model`);
  }

  downloadModelFile(id: string, file: string): Promise<Response> {
    return this.#transport.send('GET', path`/v1/experiments/${id}/model/${file}`);
  }

  listSystems(query?: Partial<PageQuery>): Promise<Page<UploadedPredictions>> {
    return this.#get('/v1/systems', query);
  }

  uploadPredictions(
    name: string,
    dataset: string,
    file: Upload,
    query?: OutputsQuery,
  ): Promise<OutputsUpload> {
    return this.#transport.json('PUT', path`/v1/systems/${name}/${dataset}`, { ...asFile(file), query });
  }

  async deletePredictions(name: string, dataset: string, query?: Pick<OutputsQuery, 'seed'>): Promise<void> {
    await this.#transport.send('DELETE', path`/v1/systems/${name}/${dataset}`, { query });
  }

  listDatasets(query?: Partial<PageQuery>): Promise<Page<DatasetSummary>> {
    return this.#get('/v1/datasets', query);
  }

  getDataset(name: string): Promise<Dataset> {
    return this.#get(path`/v1/datasets/${name}`);
  }

  async deleteDataset(name: string): Promise<void> {
    await this.#transport.send('DELETE', path`/v1/datasets/${name}`);
  }

  listRows(name: string, split: Split, query?: Partial<RowQuery>): Promise<RowPage> {
    return this.#get(path`/v1/datasets/${name}/${split}`, query);
  }

  listCorrections(name: string, query?: Partial<CorrectionQuery>): Promise<Corrections> {
    return this.#get(path`/v1/datasets/${name}/corrections`, query);
  }

  uploadSplit(name: string, split: Split, file: Upload, query?: UploadQuery): Promise<UploadedSplit> {
    return this.#transport.json('PUT', path`/v1/datasets/${name}/${split}`, { ...asFile(file), query });
  }

  listDatasetVersions(name: string, query?: Partial<PageQuery>): Promise<Page<DatasetHistoryEntry>> {
    return this.#get(path`/v1/datasets/${name}/versions`, query);
  }

  restoreDatasetVersion(name: string, version: string): Promise<DatasetRestoration> {
    return this.#transport.json('POST', path`/v1/datasets/${name}/versions/${version}/restore`);
  }

  previewDataset(file: Upload, query?: ReadOptions): Promise<Preview> {
    return this.#preview('dataset', file, query);
  }

  previewPredictions(file: Upload, query?: ReadOptions): Promise<Preview> {
    return this.#preview('predictions', file, query);
  }

  #preview(kind: FileKind, file: Upload, query?: ReadOptions): Promise<Preview> {
    return this.#transport.json('POST', `/v1/previews/${kind}`, { ...asFile(file), query });
  }

  score(request: ScoreRequest): Promise<ScoreResponse> {
    return this.#transport.json('POST', '/v1/scores', asJson(request));
  }

  listWorkers(query?: Partial<PageQuery>): Promise<Page<Worker>> {
    return this.#get('/v1/workers', query);
  }

  async drainWorker(id: string): Promise<void> {
    await this.#transport.send('POST', path`/v1/workers/${id}/drain`);
  }

  getCaller(): Promise<Caller> {
    return this.#get('/v1/caller');
  }

  getReadiness(): Promise<Readiness> {
    return this.#get('/readyz');
  }
}

/** Every item of a list: `await allItems((page) => client.listExperiments(id, page))`. */
export async function allItems<Item>(list: (page: PageQuery) => Promise<Page<Item>>): Promise<Item[]> {
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    const page = await list({ limit: 1000, cursor });
    items.push(...page.items);
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
  return items;
}
