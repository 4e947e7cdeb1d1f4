// How each kind of model reads a source and its target in training.
import type { Feeds } from '../../engine/backend.ts';
import { ContinuedView, LeadingStart } from '../../engine/continued-view.ts';
import type { Dropout } from '../../engine/dropout.ts';
import type { Graph, Tensor } from '../../engine/graph.ts';
import { embed } from '../../engine/layers.ts';
import { PackedTargetView, PackedView } from '../../engine/packed-view.ts';
import { pack } from '../../engine/packing.ts';
import type { Room } from '../../engine/room.ts';
import { padded } from '../../engine/shape.ts';
import { continuationOf, sharedStart } from '../../engine/shared-start.ts';
import { type Architecture, checkPrompt, type DecoderOnly, type EncoderDecoder } from './architecture.ts';

/** Token ids. The target holds its end token and not the decoder's start token. */
export interface Pair {
  source: readonly number[];
  target: readonly number[];
}

export interface PairReader {
  /** [labels, width]: what predicts each target token, and then padding. */
  hidden: Tensor;
  layOut(pairs: readonly Pair[], room: Room): { labels: number; feeds: () => Feeds };
}

export function sideBySide(
  graph: Graph,
  architecture: Architecture<EncoderDecoder>,
  dropout: Dropout,
): PairReader {
  const sourceView = new PackedView(graph, architecture.heads, dropout);
  const targetView = new PackedTargetView(graph, sourceView, architecture.encode(sourceView));
  return {
    hidden: architecture.decode(targetView),
    layOut(pairs, room) {
      const [source, target] = pack(
        (['source', 'target'] as const).map((side) => pairs.map((pair) => pair[side].length)),
        room,
      );
      const feeds = (): Feeds => [
        ...sourceView.feeds(
          pairs.map((pair) => pair.source),
          source!,
        ),
        ...targetView.feeds(
          pairs.map((pair) => [architecture.tokens.start, ...pair.target.slice(0, -1)]),
          target!,
        ),
        ...targetView.sourceFeeds(target!, source!),
      ];
      return { labels: target!.tokens, feeds };
    },
  };
}

export function endToEnd(
  graph: Graph,
  architecture: Architecture<DecoderOnly>,
  dropout: Dropout,
): PairReader {
  const leading = new LeadingStart(graph, architecture.heads);
  const view = new ContinuedView(graph, architecture.heads, dropout, leading.of);
  const predictors = graph.input('int32', [-1]);
  return {
    hidden: embed(architecture.decode(view), predictors),
    layOut(pairs, room) {
      for (const { source, target } of pairs)
        checkPrompt(source.length, target.length, architecture.maxLength);
      // Under dropout, each sequence must get masks of its own.
      const start = dropout.acts ? [] : sharedStart(pairs.map(({ source }) => source.slice(0, -1)));
      const texts = pairs.map(({ source, target }) => {
        const { shared, ids } = continuationOf(start, source.slice(0, -1));
        return { shared, ids: [...ids, source.at(-1)!, ...target.slice(0, -1)] };
      });
      const all = [...LeadingStart.continuations(start), ...texts];
      const [packing] = pack([all.map(({ ids }) => ids.length)], room);
      const startLength = room.size('start', Math.max(1, start.length));
      let end = start.length;
      const places = pairs.flatMap(({ target }, index) => {
        end += texts[index]!.ids.length;
        return target.map((_, at) => end - target.length + at);
      });
      const labels = room.size('labels', places.length);
      const feeds = (): Feeds => [
        ...view.continuedFeeds(all, startLength, packing!),
        ...leading.feeds(start.length, startLength),
        [predictors, padded(places, labels)],
      ];
      return { labels, feeds };
    },
  };
}
