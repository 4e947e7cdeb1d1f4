import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { allItems, ApiError, type Client, type Experiment } from '../../../lib/client/index.ts';
import type { ArtifactFile, Scored } from '../../../lib/domain/attempt.ts';
import type { DataSource } from '../../../lib/domain/dataset.ts';
import type { EvaluationResult, PredictionFlags } from '../../../lib/domain/results.ts';
import { SCORE_FLAG_NAMES } from '../../../lib/metrics/descriptions.ts';
import type { SentenceStatistics } from '../../../lib/metrics/scores.ts';
import { MODEL_CARD } from '../../../lib/protocol/models.ts';
import { fileIn, saveResponse } from '../save.ts';

export interface WeightsFolder {
  folder: string;
  files: ArtifactFile[];
}

/** Those follow from added scores, and are not stored with a prediction. */
function withoutScoreFlags(flags: PredictionFlags): PredictionFlags {
  const own = Object.entries(flags).filter(([name]) => !SCORE_FLAG_NAMES.some((added) => added === name));
  return Object.fromEntries(own) as PredictionFlags;
}

/** What the server holds of one experiment. Its files are downloaded once, into `scratch`. */
export class Evidence {
  private readonly datasets = new Map<string, Promise<string>>();
  private model: Promise<WeightsFolder | null> | undefined;

  constructor(
    private readonly client: Client,
    readonly experiment: Experiment,
    readonly scratch: string,
    private readonly report: (message: string) => void,
  ) {}

  async scored(): Promise<Scored> {
    const { id, scores, rows, leakedQuestions, diagnostics, subsets, validation } = this.experiment;
    const [predictions, counts] = await Promise.all([
      allItems((page) => this.client.listPredictions(id, page)),
      allItems((page) => this.client.listStatistics(id, page)),
    ]);
    const statisticsAt = new Map(counts.map(({ row, statistics }) => [row - 1, statistics]));
    return {
      result: { scores, rows, leakedQuestions, diagnostics, subsets, validation } as EvaluationResult,
      predictions: predictions.map((prediction) => ({
        ...prediction,
        flags: withoutScoreFlags(prediction.flags),
        statistics: statisticsAt.get(prediction.index) as SentenceStatistics,
      })),
    };
  }

  /** Whoever unpacks the file checks it against the hash. */
  datasetFile(hash: string): Promise<string> {
    const download = async (): Promise<string> => {
      const file = fileIn(join(this.scratch, 'data'), hash);
      await saveResponse(await this.client.downloadExperimentData(this.experiment.id, hash), file);
      return file;
    };
    if (!this.datasets.has(hash)) this.datasets.set(hash, download());
    return this.datasets.get(hash)!;
  }

  get source(): DataSource {
    return { readStored: async (hash) => readFile(await this.datasetFile(hash)), report: this.report };
  }

  /** Null where none are stored. */
  weights(): Promise<WeightsFolder | null> {
    return (this.model ??= this.downloadWeights());
  }

  private async downloadWeights(): Promise<WeightsFolder | null> {
    const { id } = this.experiment;
    const listed = await this.client.getModelFolder(id).catch((error: unknown) => {
      if (error instanceof ApiError && [404, 409].includes(error.status)) return null;
      throw error;
    });
    if (!listed) return null;
    this.report('fetching the weights');
    const folder = join(this.scratch, 'stored');
    const files = listed.files.filter(({ name }) => name !== MODEL_CARD);
    for (const { name, sha256 } of files)
      await saveResponse(await this.client.downloadModelFile(id, name), fileIn(folder, name), { sha256 });
    return { folder, files };
  }
}
