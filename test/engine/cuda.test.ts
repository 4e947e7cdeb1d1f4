import { expect, test } from 'vitest';
import { Graph } from '../../lib/engine/graph.ts';
import * as op from '../../lib/engine/ops.ts';
import { cudaProblems } from '../support/cuda.ts';
import { openModel, TINY_DECODERS, TINY_MODELS } from '../support/models.ts';

test.each([...TINY_MODELS, ...TINY_DECODERS])(
  'every node of %s has a CUDA kernel, and none waits for a copy to the host',
  async (name) => {
    const tuned = {
      precision: 'bf16',
      outputVocabulary: 'training',
      weightDecay: 0.1,
      labelSmoothing: 0.1,
    } as const;
    for (const recipe of [{}, tuned]) {
      const { network } = await openModel(name, { recipe, engine: 'tensorflow' });
      expect(cudaProblems(network.model.parameters.graph)).toEqual([]);
    }
  },
);

test('the check finds both kinds of fault', () => {
  const unsupported = new Graph();
  op.softmax(unsupported.input('int32', [2]));
  expect(cudaProblems(unsupported)).toEqual(['Softmax has no kernel']);

  const roundTrip = new Graph();
  const x = roundTrip.input('float32', [2]);
  op.reshape(x, [op.topK(x, 1).indices]);
  expect(cudaProblems(roundTrip)).toEqual(['TopKV2 is copied back for Reshape']);
});
