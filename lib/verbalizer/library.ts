// The part of @huggingface/transformers that is used.
import { messageOf, UnavailableError } from '../platform/errors.ts';

export interface Tensor {
  dims: number[];
  data: Float32Array;
  ort_tensor: unknown;
}

export interface Model {
  sessions: { model: { run(feeds: object): Promise<{ last_hidden_state: Omit<Tensor, 'ort_tensor'> }> } };
  forward(inputs: object): Promise<Record<string, Tensor>>;
  dispose(): Promise<unknown>;
}

export interface Library {
  env: {
    allowLocalModels: boolean;
    useBrowserCache: boolean;
    backends: { onnx: { wasm?: { wasmPaths?: unknown } } };
  };
  Tensor: new (type: string, data: Float32Array | BigInt64Array, dims: number[]) => Tensor;
  AutoModelForSeq2SeqLM: { from_pretrained(folder: string, options: object): Promise<Model> };
}

export async function importLibrary(): Promise<Library> {
  try {
    return (await import('@huggingface/transformers')) as unknown as Library;
  } catch (error) {
    throw new UnavailableError(
      'verbalab/verbalizer runs on @huggingface/transformers, which could not be loaded. Install it with ' +
        `\`npm install --ignore-scripts @huggingface/transformers\`. ${messageOf(error)}`,
      { cause: error },
    );
  }
}

/** The library's settings are the whole program's, so they are put back. */
export async function loadModel({ env, AutoModelForSeq2SeqLM }: Library, folder: string): Promise<Model> {
  const { allowLocalModels, useBrowserCache } = env;
  // Its own cache never asks again, and would pair a new export's settings with the old weights.
  Object.assign(env, { allowLocalModels: true, useBrowserCache: false });
  try {
    return await AutoModelForSeq2SeqLM.from_pretrained(folder, { dtype: 'fp32', local_files_only: true });
  } finally {
    Object.assign(env, { allowLocalModels, useBrowserCache });
  }
}
