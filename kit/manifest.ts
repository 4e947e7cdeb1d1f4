/** An encoder-decoder and a decoder alone, under the benchmark's names for them. */
export type BenchmarkModels = Record<'model' | 'languageModel', string>;

/** What the packer tells the node, in kit.json. */
export interface Manifest {
  /** The version, and the commit where there is one. */
  code: string;
  /** The names of the models whose shapes the benchmark has; null in a kit without the benchmark. */
  benchmark: BenchmarkModels | null;
  /** For each model in a folder: its path where the kit was packed, and its name under `models`. */
  modelFolders: Record<string, string>;
  /** Under `uploads`, for each of the user's own datasets, the file of each split. */
  uploads: { name: string; split: string; file: string }[];
}

export const MANIFEST_FILE = 'kit.json';
