// Brings a checkpoint's tensors under the names that the architectures use, with rows for the markers.
import type { Shape } from '../../engine/graph.ts';
import type { Weights } from '../../engine/parameters.ts';
import { InvalidInputError } from '../../platform/errors.ts';
import type { Blueprint } from './blueprint.ts';

const HEAD = 'lm_head.weight';
const HEAD_BIAS = 'final_logits_bias';

/** A model saved without its head has no `model.` or `transformer.` prefix, and a tied matrix may be stored under any one of its names. */
export function withStandardNames(stored: Weights, { embeddings: shared, tied }: Blueprint): Weights {
  const copies = ['encoder', 'decoder'].map((stack) => shared.replace('shared', `${stack}.embed_tokens`));
  const find = (name: string): string | undefined =>
    (name === shared ? [shared, ...copies, HEAD] : [name])
      .flatMap((candidate) => [candidate, candidate.replace(/^(model|transformer)\./, '')])
      .find((candidate) => stored.shape(candidate));
  const embeddings = find(shared);
  if (!embeddings) throw new InvalidInputError(`the weights hold no tensor named ${shared}`);
  const bytes = (name: string): Buffer => Buffer.from(stored.read(name).buffer);
  // transformers 5 calls some untied models tied, so only the values tell whether a stored head is a copy.
  const headIsCopy = tied && stored.shape(HEAD) && bytes(HEAD).equals(bytes(embeddings));
  return {
    shape: (name) => (name === HEAD && headIsCopy ? undefined : stored.shape(find(name) ?? name)),
    read: (name) => stored.read(find(name) ?? name),
  };
}

/** A new token's row, as the mean of the rows `from`. */
export interface NewRow {
  id: number;
  from: readonly number[];
}

function withRows(matrix: Float32Array, width: number, rows: number, added: readonly NewRow[]): Float32Array {
  let grown = matrix;
  if (rows * width > matrix.length) (grown = new Float32Array(rows * width)).set(matrix);
  for (const { id, from } of added) {
    for (let column = 0; column < width; column++) {
      grown[id * width + column] =
        from.reduce((sum, row) => sum + matrix[row * width + column]!, 0) / from.length;
    }
  }
  return grown;
}

/** The vocabulary's matrices get at least `tokens` rows. No row of an existing token changes. */
export function preparedWeights(
  stored: Weights,
  blueprint: Blueprint,
  { size: tokens, requiredRows }: { size: number; requiredRows: number },
  added: readonly NewRow[],
): { weights: Weights; rows: number } {
  const named = withStandardNames(stored, blueprint);
  const [storedRows, width] = named.shape(blueprint.embeddings)!;
  if (storedRows! < requiredRows || width !== blueprint.width) {
    throw new InvalidInputError(
      `the embeddings are ${storedRows} × ${width}, but the tokenizer has ${requiredRows} tokens and ` +
        `config.json a width of ${blueprint.width}; these files are not of one model`,
    );
  }
  const rows = Math.max(storedRows!, tokens);
  const shapes = new Map<string, Shape>([
    [blueprint.embeddings, [rows, width]],
    [HEAD, [rows, width]],
    [HEAD_BIAS, [1, rows]],
  ]);
  const weights: Weights = {
    shape: (name) => named.shape(name) && (shapes.get(name) ?? named.shape(name)),
    read: (name) =>
      shapes.has(name)
        ? withRows(named.read(name), name === HEAD_BIAS ? 1 : width, rows, added)
        : named.read(name),
  };
  return { weights, rows };
}
