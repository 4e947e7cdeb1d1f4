import type { Feeds, Session } from '../../engine/backend.ts';
import type { CachedView } from '../../engine/cached-view.ts';
import { Dropout } from '../../engine/dropout.ts';
import { EncodedView } from '../../engine/encoded-view.ts';
import type { Graph, Tensor } from '../../engine/graph.ts';
import { logits, type OutputLayer } from '../../engine/loss.ts';
import * as op from '../../engine/ops.ts';
import { PackedView } from '../../engine/packed-view.ts';
import { pack } from '../../engine/packing.ts';
import { PromptedView } from '../../engine/prompted-view.ts';
import { type Room, within } from '../../engine/room.ts';
import { continuationOf, sharedStart } from '../../engine/shared-start.ts';
import { type Architecture, checkPrompt, type DecoderOnly, type EncoderDecoder } from './architecture.ts';
import type { OutputClasses } from './output-classes.ts';
import type { Stepper } from './search.ts';

type Sources = readonly (readonly number[])[];

/** Sources that are ready to be decoded, in any batches. */
export interface PreparedSources {
  /** How many tokens each takes in the cache. */
  lengths: readonly number[];
  /** The most tokens that each has positions left for. */
  caps: readonly number[];
  start(batch: readonly number[]): Stepper;
}

/** The programs that read sources and extend hypotheses by a token. */
export interface Decoding {
  readonly cache: CachedView;
  prepare(session: Session, sources: Sources, room: Room): PreparedSources;
}

/** Chooses what follows each hypothesis in a cache. */
class NextTokens {
  private readonly count: Tensor;
  private readonly unusedRows: Tensor;
  private readonly best: Tensor;
  private readonly likeliest: ReturnType<typeof op.topK>;

  constructor(
    private readonly cache: CachedView,
    hidden: Tensor,
    output: OutputLayer,
    private readonly classes: OutputClasses,
  ) {
    this.count = hidden.graph.size();
    this.unusedRows = hidden.graph.input('float32', [-1]);
    const scores = logits(hidden, classes.restrict(output));
    this.best = op.topK(op.addBias(scores, this.unusedRows), this.count).indices;
    this.likeliest = op.topK(op.addBias(op.logSoftmax(scores), this.unusedRows), this.count);
  }

  stepper(session: Session): Stepper {
    const { cache, classes } = this;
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
}

export class EncodedDecoding implements Decoding {
  readonly cache: EncodedView;
  private readonly source: PackedView;
  private readonly next: NextTokens;

  constructor(
    graph: Graph,
    private readonly architecture: Architecture<EncoderDecoder>,
    classes: OutputClasses,
  ) {
    const { heads } = architecture;
    this.source = new PackedView(graph, heads, new Dropout(null));
    this.cache = new EncodedView(graph, heads, architecture.encode(this.source));
    this.next = new NextTokens(this.cache, architecture.decode(this.cache), architecture.output(), classes);
  }

  prepare(session: Session, sources: Sources, room: Room): PreparedSources {
    return {
      lengths: sources.map(({ length }) => length),
      caps: sources.map(() => this.architecture.maxLength),
      start: (batch) =>
        this.start(
          session,
          batch.map((index) => sources[index]!),
          room,
        ),
    };
  }

  /** `feeds` are for an encoder that has inputs of its own. */
  start(session: Session, sources: Sources, room: Room, feeds: Feeds = []): Stepper {
    const lengths = sources.map(({ length }) => length);
    const [packing] = pack([lengths], within(room, 'encoder'));
    this.cache.start(session, [...this.source.feeds(sources, packing!), ...feeds], lengths, room);
    return this.next.stepper(session);
  }
}

export class PromptedDecoding implements Decoding {
  readonly cache: PromptedView;
  private readonly next: NextTokens;

  constructor(
    graph: Graph,
    private readonly architecture: Architecture<DecoderOnly>,
    classes: OutputClasses,
  ) {
    this.cache = new PromptedView(graph, architecture);
    this.next = new NextTokens(this.cache, architecture.decode(this.cache), architecture.output(), classes);
  }

  prepare(session: Session, sources: Sources, room: Room): PreparedSources {
    const { cache, architecture } = this;
    for (const source of sources) checkPrompt(source.length, 1, architecture.maxLength);
    const read = sources.map((source) => source.slice(0, -1));
    const start = sharedStart(read);
    const prompts = read.map((ids, index) => ({
      ...continuationOf(start, ids),
      last: sources[index]!.at(-1)!,
    }));
    cache.share(session, start, room);
    return {
      lengths: prompts.map(({ ids }) => ids.length),
      caps: sources.map(({ length }) => architecture.maxLength - length),
      start: (batch) => {
        cache.start(
          session,
          batch.map((index) => prompts[index]!),
          room,
        );
        return this.next.stepper(session);
      },
    };
  }
}
