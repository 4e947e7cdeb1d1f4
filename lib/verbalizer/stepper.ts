// The library's own `generate` takes `num_beams` and still follows one hypothesis, so our searches drive the model.
import type { Candidates, LateStepper } from '../models/seq2seq/search.ts';
import type { Description } from './description.ts';
import type { Library, Model, Tensor } from './library.ts';

type Vocabulary = Pick<Description, 'tokenCount' | 'outputIds'>;

/** As in training, the probabilities are shared among the chosen tokens, or else among all rows. */
export function likeliestOf(
  logits: Float32Array,
  count: number,
  { tokenCount, outputIds }: Vocabulary,
): { id: number; logProbability: number }[] {
  const scores = outputIds ? Float32Array.from(outputIds, (id) => logits[id]!) : logits;
  const best: number[] = [];
  for (let at = 0; at < (outputIds?.length ?? tokenCount); at++) {
    if (best.length === count && scores[at]! <= scores[best.at(-1)!]!) continue;
    best.splice(best.findLastIndex((other) => scores[other]! >= scores[at]!) + 1, 0, at);
    if (best.length > count) best.pop();
  }
  const top = scores.reduce((most, score) => Math.max(most, score));
  const total = top + Math.log(scores.reduce((sum, score) => sum + Math.exp(score - top), 0));
  return best.map((at) => ({ id: outputIds?.[at] ?? at, logProbability: Math.fround(scores[at]! - total) }));
}

/** Encodes one source. The decoder's rows are then its hypotheses. */
export async function startStepper(
  { Tensor }: Library,
  model: Model,
  vocabulary: Vocabulary,
  source: readonly number[],
): Promise<LateStepper> {
  const integers = (values: readonly number[], rows: number): Tensor =>
    new Tensor('int64', BigInt64Array.from(values, BigInt), [rows, values.length / rows]);
  const mask = (rows: number): Tensor => integers(Array<number>(rows * source.length).fill(1), rows);
  const rowsOf = ({ data, dims }: Omit<Tensor, 'ort_tensor'>, rows: readonly number[]): Tensor => {
    const width = data.length / dims[0]!;
    const picked = new Float32Array(rows.length * width);
    rows.forEach((row, at) => picked.set(data.subarray(row * width, (row + 1) * width), at * width));
    return new Tensor('float32', picked, [rows.length, ...dims.slice(1)]);
  };

  const encoded = await model.sessions.model.run({
    input_ids: integers(source, 1).ort_tensor,
    attention_mask: mask(1).ort_tensor,
  });
  let memory = rowsOf(encoded.last_hidden_state, [0]);
  const cache: Record<string, Tensor> = {};

  async function likeliest(ids: readonly number[], count: number): Promise<Candidates> {
    const { logits, ...presents } = await model.forward({
      encoder_outputs: memory,
      attention_mask: mask(ids.length),
      decoder_input_ids: integers(ids, ids.length),
      past_key_values: Object.keys(cache).length > 0 ? cache : undefined,
    });
    for (const [name, tensor] of Object.entries(presents)) {
      const past = name.replace(/^present/, 'past_key_values');
      // Only the first step computes the source's keys and values.
      if (past !== name && !(past in cache && name.includes('encoder'))) cache[past] = tensor;
    }
    const width = logits!.data.length / ids.length;
    const found = ids.flatMap((_, row) =>
      likeliestOf(logits!.data.subarray(row * width, (row + 1) * width), count, vocabulary),
    );
    return { ids: found.map(({ id }) => id), logProbabilities: found.map((it) => it.logProbability) };
  }

  return {
    likeliest,
    best: async (ids) => (await likeliest(ids, 1)).ids,
    rearrange(parents) {
      if (parents.length === memory.dims[0] && parents.every((parent, row) => parent === row)) return;
      memory = rowsOf(memory, parents);
      for (const [name, tensor] of Object.entries(cache)) cache[name] = rowsOf(tensor, parents);
    },
  };
}
