import type { Feeds, Session } from '../../engine/backend.ts';
import { CachedView } from '../../engine/cached-view.ts';
import { Dropout } from '../../engine/dropout.ts';
import type { Graph, Tensor } from '../../engine/graph.ts';
import { logits } from '../../engine/loss.ts';
import * as op from '../../engine/ops.ts';
import { PackedView } from '../../engine/packed-view.ts';
import { pack } from '../../engine/packing.ts';
import { type Room, within } from '../../engine/room.ts';
import type { Architecture, EncoderDecoder } from './architecture.ts';
import type { OutputClasses } from './output-classes.ts';
import type { Stepper } from './search.ts';

/** The programs that encode sources and extend hypotheses by a token. */
export class DecodingPrograms {
  /** What the cache holds for one token of one sequence. */
  readonly cacheBytesPerToken: number;
  private readonly source: PackedView;
  private readonly cache: CachedView;
  private readonly count: Tensor;
  private readonly unusedRows: Tensor;
  private readonly best: Tensor;
  private readonly likeliest: ReturnType<typeof op.topK>;

  constructor(
    graph: Graph,
    architecture: Architecture<EncoderDecoder>,
    private readonly classes: OutputClasses,
  ) {
    const { heads } = architecture;
    this.source = new PackedView(graph, heads, new Dropout(null));
    const memory = architecture.encode(this.source);
    this.cacheBytesPerToken = memory.length * 2 * heads.count * heads.width * 4;
    this.cache = new CachedView(graph, heads, memory);
    this.count = graph.size();
    this.unusedRows = graph.input('float32', [-1]);
    const scores = logits(architecture.decode(this.cache), classes.restrict(architecture.output()));
    this.best = op.topK(op.addBias(scores, this.unusedRows), this.count).indices;
    this.likeliest = op.topK(op.addBias(op.logSoftmax(scores), this.unusedRows), this.count);
  }

  /** `feeds` are for an encoder that has inputs of its own. */
  start(session: Session, sources: readonly (readonly number[])[], room: Room, feeds: Feeds = []): Stepper {
    const { cache, classes } = this;
    const lengths = sources.map(({ length }) => length);
    const [packing] = pack([lengths], within(room, 'encoder'));
    cache.start(session, [...this.source.feeds(sources, packing!), ...feeds], lengths, room);
    const mask = classes.unusedRowMask();
    const step = (ids: readonly number[], count: number, fetches: Tensor[]): number[][] =>
      cache.step(session, ids, [...classes.feeds(), [this.unusedRows, mask], [this.count, count]], fetches);
    const toIds = (indices: number[]): number[] => indices.map((index) => classes.idOf(index));
    return {
      rearrange: (parents, kept) => cache.rearrange(session, parents, kept),
      best: (ids) => toIds(step(ids, 1, [this.best])[0]!),
      likeliest: (ids, count) => {
        const fetches = [this.likeliest.values, this.likeliest.indices];
        const [logProbabilities, indices] = step(ids, Math.min(count, mask.data.length), fetches);
        return { ids: toIds(indices!), logProbabilities: logProbabilities! };
      },
    };
  }

  clear(session: Session): void {
    this.cache.clear(session);
  }
}
