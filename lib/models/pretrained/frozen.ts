import type { Backend, Feeds, Session } from '../../engine/backend.ts';
import type { Tensor } from '../../engine/graph.ts';
import type { PackedView } from '../../engine/packed-view.ts';
import { pack, type Packing } from '../../engine/packing.ts';
import { type Parameters, Transfer } from '../../engine/parameters.ts';
import { type Room, steadyRoom } from '../../engine/room.ts';
import type { Values } from '../../engine/shape.ts';
import { type ModelFiles, requiredFile, weightFiles } from '../checkpoints/files.ts';
import { readJson } from '../checkpoints/json-file.ts';
import { readSafetensors, type StoredWeights } from '../checkpoints/safetensors.ts';
import { MarkedTokenizer } from './tokenizer.ts';

/** GPT-2's scores for this many tokens take 200 MB. */
const TOKENS_A_CALL = 1024;

type Sequence = readonly number[];

/** What a batch feeds besides its view. Of its output, the first `realShare` is kept and the rest is padding. */
type LayOut<Item> = (
  batch: readonly Item[],
  packing: Packing,
  room: Room,
) => { feeds: Feeds; realShare: number };

export interface LanguageModelFiles {
  config: Record<string, unknown>;
  tokenizer: MarkedTokenizer;
  ids: Record<string, number>;
  weights: StoredWeights;
}

export async function readLanguageModel(files: ModelFiles): Promise<LanguageModelFiles> {
  const tokenizer = await readJson(await requiredFile(files, 'tokenizer.json'));
  return {
    config: await readJson(await requiredFile(files, 'config.json')),
    tokenizer: new MarkedTokenizer(tokenizer, files.name),
    ids: (tokenizer.model as { vocab: Record<string, number> }).vocab,
    weights: await readSafetensors(await weightFiles(files)),
  };
}

/** A finished graph with its weights, which is only ever run forwards. */
export class Frozen {
  private readonly session: Session;
  private readonly room: Room;

  constructor(
    backend: Backend,
    parameters: Parameters,
    private readonly view: PackedView,
  ) {
    this.session = backend.open(parameters.graph);
    this.room = steadyRoom(backend);
    new Transfer(parameters.all).load(this.session, parameters.weights);
  }

  /** Runs any number of items, some at a time, and joins what `output` holds for them. */
  run<Item extends { ids: Sequence }>(
    items: readonly Item[],
    layOut: LayOut<Item>,
    output: Tensor,
  ): number[] {
    const results: Values[] = [];
    for (let next = 0; next < items.length;) {
      const batch: Item[] = [];
      for (let tokens = 0; next < items.length && tokens < TOKENS_A_CALL; tokens += items[next++]!.ids.length)
        batch.push(items[next]!);
      results.push(this.call(batch, layOut, output));
    }
    return results.flatMap((values) => [...values]);
  }

  /** Runs one batch. */
  call<Item extends { ids: Sequence }>(batch: readonly Item[], layOut: LayOut<Item>, output: Tensor): Values {
    const sequences = batch.map(({ ids }) => ids);
    const packing = pack([sequences.map(({ length }) => length)], this.room)[0]!;
    const { feeds, realShare } = layOut(batch, packing, this.room);
    const [values] = this.session.run([...this.view.feeds(sequences, packing), ...feeds], [output]);
    return values!.subarray(0, Math.round(realShare * values!.length));
  }
}
