import { Dropout } from '../../../engine/dropout.ts';
import { Graph } from '../../../engine/graph.ts';
import { Parameters } from '../../../engine/parameters.ts';
import type { OpenOptions } from '../../family.ts';
import { searchInBatches } from '../../from-scratch/batches.ts';
import {
  type BuildOptions,
  MAX_WORDS,
  PLAIN_WORDS,
  withDropout,
  type WordNetwork,
} from '../../from-scratch/design.ts';
import { declarer } from '../../from-scratch/new-weights.ts';
import { WordVerbalizer } from '../../from-scratch/verbalizer.ts';
import { objectivesFor } from '../../objective.ts';
import { Trainable } from '../../training.ts';
import { RnnLayers, type RnnSize } from './layers.ts';
import { RnnObjective } from './objective.ts';
import { RnnDecoding } from './stepper.ts';

const SIZE: RnnSize = { embedding: 256, hidden: 512, layers: 2, dropout: 0.5 };

function build(size: RnnSize, options: BuildOptions<'source'>): WordNetwork<'source'> {
  const { backend, recipe, weights } = options;
  const { source, target } = options.lexicons;
  const graph = new Graph(recipe.precision);
  const parameters = new Parameters(graph, weights);
  const words = { source: source.vocabulary.size, target: target.vocabulary.size };
  const define = (dropout: Dropout): RnnLayers =>
    new RnnLayers(size, words, declarer(parameters, weights), dropout);
  const steps = { source: source.longest, target: target.longest };
  const objectives = objectivesFor(
    recipe,
    (regularizers) => new RnnObjective(graph, define, steps, regularizers),
  );
  // The encoder is unrolled, so there has to be a limit; it leaves room for longer test questions.
  const inputLimit = Math.min(2 * source.longest, MAX_WORDS);
  const decoding = new RnnDecoding(graph, define(new Dropout(null)), {
    steps: inputLimit,
    hidden: size.hidden,
    words: words.target,
  });
  const model = new Trainable(backend, parameters, objectives, recipe);
  return {
    model,
    inputLimit,
    startTraining: (examples) => model.startTraining(examples),
    // The loss is unrolled only as far as the training set reaches.
    meanLoss: (examples, parts) =>
      model.meanLoss(
        examples.map((ids) => ({
          source: ids.source.slice(0, steps.source),
          target: ids.target.slice(0, steps.target),
        })),
        parts,
      ),
    generate: (inputs, settings, onProgress) =>
      searchInBatches(
        backend,
        inputs.map((input) => input.source),
        (batch, room) => decoding.start(model.session, batch, room),
        settings,
        onProgress,
      ),
  };
}

export function openRnn(options: OpenOptions, size = SIZE): Promise<WordVerbalizer<'source'>> {
  return WordVerbalizer.open(
    { ...PLAIN_WORDS, build: (parts) => build(withDropout(size, options), parts) },
    options,
  );
}
