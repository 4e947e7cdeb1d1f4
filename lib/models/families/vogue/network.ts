import { Dropout } from '../../../engine/dropout.ts';
import { Graph } from '../../../engine/graph.ts';
import { logits } from '../../../engine/loss.ts';
import { Parameters } from '../../../engine/parameters.ts';
import type { Room } from '../../../engine/room.ts';
import type { OpenOptions } from '../../family.ts';
import { searchInBatches } from '../../from-scratch/batches.ts';
import { type BuildOptions, type Ids, withDropout, type WordNetwork } from '../../from-scratch/design.ts';
import { glorot } from '../../from-scratch/new-weights.ts';
import { TransformerLayers, type TransformerSize } from '../../from-scratch/transformer-layers.ts';
import { WordVerbalizer } from '../../from-scratch/verbalizer.ts';
import type { WordVectors } from '../../from-scratch/word-vectors.ts';
import { objectivesFor } from '../../objective.ts';
import { noam } from '../../schedules.ts';
import type { Architecture, EncoderDecoder } from '../../seq2seq/architecture.ts';
import { OutputClasses } from '../../seq2seq/output-classes.ts';
import type { Stepper } from '../../seq2seq/search.ts';
import { EncodedDecoding } from '../../seq2seq/stepper.ts';
import { Trainable } from '../../training.ts';
import { type Embeddings, Encoders } from './encoders.ts';
import { hasForm, VogueObjective, withNegatives } from './objective.ts';
import { SIZE } from './size.ts';
import { type Side, VOGUE_WORDS } from './words.ts';

function embeddingsOf(side: Side, { lexicons, vectors }: BuildOptions<Side>): Embeddings[Side] {
  const { words } = lexicons[side].vocabulary;
  return {
    words: words.length,
    initializer: (shape, random) => {
      const table = glorot(shape, random);
      words.forEach((word, id) => table.set(vectors.get(word.trim()) ?? [], id * shape[1]!));
      return table;
    },
  };
}

function build(
  size: TransformerSize,
  options: BuildOptions<Side>,
  report: OpenOptions['report'],
): WordNetwork<Side> {
  const { backend, recipe, weights } = options;
  const graph = new Graph(recipe.precision);
  const parameters = new Parameters(graph, weights);
  const layers = new TransformerLayers(size, parameters, weights);
  const words = options.lexicons.target.vocabulary.size;
  const classes = new OutputClasses(graph, { rows: words, tokens: words }, false);
  const embeddings = { question: embeddingsOf('question', options), form: embeddingsOf('form', options) };
  const define = (dropout: Dropout): [Encoders, Architecture<EncoderDecoder>] => {
    const encoders = new Encoders(graph, layers, size, embeddings, dropout);
    return [encoders, layers.architecture(words, (joined) => encoders.crossAttend(joined))];
  };
  const objectives = objectivesFor(
    recipe,
    (regularizers) => new VogueObjective(graph, define, classes, regularizers),
  );
  const [encoders, architecture] = define(new Dropout(null));
  const gateScores = logits(encoders.gate.hidden, encoders.gate.output);
  const decoding = new EncodedDecoding(graph, architecture, classes);
  const model = new Trainable(backend, parameters, objectives, recipe);

  function gate(batch: readonly Ids<Side>[], room: Room): boolean[] {
    const { feeds } = encoders.read(
      batch.map((input) => ({ ...input, matches: true })),
      room,
    );
    const scores = model.session.run(feeds(), [gateScores])[0]!;
    return batch.map((input, row) => hasForm(input) && scores[2 * row + 1]! > scores[2 * row]!);
  }

  return {
    model,
    startTraining: (examples) => model.startTraining(withNegatives(examples, recipe.seed), noam),
    meanLoss: (examples, parts) => model.meanLoss(withNegatives(examples, recipe.seed), parts),
    generate(inputs, settings, onProgress) {
      let used = 0;
      const start = (batch: readonly Ids<Side>[], room: Room): Stepper => {
        const verdicts = gate(batch, room);
        used += verdicts.filter(Boolean).length;
        const { feeds, joined } = encoders.read(
          batch.map((input, row) => ({ ...input, matches: verdicts[row]! })),
          room,
        );
        return decoding.start(model.session, joined, room, feeds());
      };
      const outputs = searchInBatches(backend, inputs, start, settings, onProgress);
      report(`the gate lets through the logical forms of ${used} of ${inputs.length} rows`);
      return outputs;
    },
  };
}

export function openVogue(
  options: OpenOptions,
  vectors?: WordVectors,
  size = SIZE,
): Promise<WordVerbalizer<Side>> {
  const design = {
    ...VOGUE_WORDS,
    build: (parts: BuildOptions<Side>) => build(withDropout(size, options), parts, options.report),
  };
  return WordVerbalizer.open(design, options, vectors);
}
