import type { OpenOptions } from '../../family.ts';
import { type BuildOptions, PLAIN_WORDS, withDropout, type WordNetwork } from '../../from-scratch/design.ts';
import { TransformerLayers, type TransformerSize } from '../../from-scratch/transformer-layers.ts';
import { WordVerbalizer } from '../../from-scratch/verbalizer.ts';
import { noam } from '../../schedules.ts';
import { Network } from '../../seq2seq/network.ts';

const SIZE: TransformerSize = {
  width: 512,
  heads: 8,
  layers: 2,
  feedForward: 2048,
  dropout: 0.1,
  positions: 'learned',
};

function build(size: TransformerSize, options: BuildOptions<'source'>): WordNetwork<'source'> {
  const { backend, recipe, weights, lexicons } = options;
  const words = lexicons.target.vocabulary.size;
  const network = new Network(backend, {
    weights,
    define: (parameters) => {
      const layers = new TransformerLayers(size, parameters, weights);
      return layers.architecture(words, (view) =>
        layers.encoder(view, 'encoder', lexicons.source.vocabulary.size),
      );
    },
    vocabulary: { rows: words, tokens: words },
    // The vocabulary is that of the training examples already.
    recipe: { ...recipe, outputVocabulary: 'full' },
    schedule: noam,
  });
  return {
    model: network.model,
    startTraining: (examples) => network.startTraining(examples),
    meanLoss: (examples, parts) => network.model.meanLoss(examples, parts),
    generate: (inputs, settings, onProgress) =>
      network.generate(
        inputs.map(({ source }) => source),
        settings,
        onProgress,
      ),
  };
}

export function openTransformer(options: OpenOptions, size = SIZE): Promise<WordVerbalizer<'source'>> {
  return WordVerbalizer.open(
    { ...PLAIN_WORDS, build: (parts) => build(withDropout(size, options), parts) },
    options,
  );
}
