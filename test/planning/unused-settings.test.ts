import { expect, it } from 'vitest';
import { builtinVersion } from '../../lib/datasets/builtin.ts';
import { parseSweep } from '../../lib/domain/sweep.ts';
import { planSweep } from '../../lib/planning/plan.ts';

const catalog = {
  versions: new Map([['sample', builtinVersion('sample')]]),
  statistics: new Map(),
  uploads: [],
  endpoints: [{ model: 'endpoint:lab', revision: 'served@1' }],
};
const LM = 'smollm2-135m-instruct';
const plan = (base, grid = {}) =>
  planSweep(parseSweep({ base: { dataset: 'sample', ...base }, grid }), catalog);
const cellsOf = ({ experiments }, ...names) =>
  experiments.map(({ spec }) => names.map((name) => spec[name]).join(' '));

it('gives each model of a grid the settings that it can act on, and says which it left out', async () => {
  const planned = await plan(
    {},
    { model: ['copy', 'rnn', LM, 'endpoint:lab'], shots: [0, 3], adapter: ['none', 'lora'] },
  );
  expect(cellsOf(planned, 'model', 'shots', 'adapter')).toEqual([
    'copy 0 none',
    'rnn 0 none',
    `${LM} 0 none`,
    `${LM} 0 lora`,
    `${LM} 3 none`,
    `${LM} 3 lora`,
    'endpoint:lab 0 none',
    'endpoint:lab 3 none',
  ]);
  expect(planned.warnings).toMatchInlineSnapshot(`
    [
      "some cells leave out adapter: copy takes no adapter",
      "some cells leave out shots: copy takes no prompt",
      "some cells leave out adapter: rnn takes no adapter",
      "some cells leave out shots: rnn takes no prompt",
      "some cells leave out adapter: endpoint:lab cannot be trained or set up from here",
      "smollm2-135m-instruct is fine-tuned with its shots in every prompt; epochs: 0 would only prompt it",
    ]
  `);
});

it('keeps a rank for an adapter, an adapter for a training, and a training from an endpoint', async () => {
  const grid = { epochs: [0, 2], adapter: ['none', 'lora'], loraRank: [4, 16] };
  expect(
    cellsOf(await plan({ model: 't5-small' }, grid), 'epochs', 'adapter', 'loraRank', 'learningRate'),
  ).toEqual(['0 none 8 0.0001', '2 none 8 0.0001', '2 lora 4 0.001', '2 lora 16 0.001']);
  const mixed = await plan(
    { epochs: 2, beams: 4, precision: 'bf16' },
    { model: ['t5-small', 'endpoint:lab'] },
  );
  expect(cellsOf(mixed, 'epochs', 'beams', 'precision')).toEqual(['2 4 bf16', '0 1 fp32']);
});

it.each([
  [{ model: 'copy', shots: 3 }, 'shots', 'copy takes no prompt'],
  [{ model: 'rnn', adapter: 'lora' }, 'adapter', 'rnn takes no adapter'],
  [{ model: LM, adapter: 'lora', epochs: 0 }, 'adapter', 'is not trained with epochs: 0'],
  [{ model: 't5-small', loraRank: 4 }, 'loraRank', 'no rank without adapter: lora'],
  [{ model: 'endpoint:lab', beams: 4 }, 'beams', 'no beam search'],
  [{ model: LM, prompt: '{question} {subject}' }, 'prompt', 'the unknown slot {subject}'],
  [{ model: LM, prompt: '{question} }' }, 'prompt', 'a lone }'],
  [{ model: LM, prompt: '{{question}}' }, 'prompt', 'needs {question}'],
  [{ model: LM, prompt: '{question}', masking: 'none' }, 'prompt', 'needs {answer} under masking: none'],
])('refuses %j', async (base, setting, why) => {
  const { errors } = await plan(base).catch((error) => error);
  expect(errors).toEqual([{ pointer: `/base/${setting}`, detail: expect.stringContaining(why) }]);
});

it.each([
  [{ prompt: '{question} {answer}' }, [expect.stringContaining('{answer} in the prompt is the placeholder')]],
  [{ prompt: '{question}' }, [expect.stringContaining('neither the prompt nor a shot tells the model')]],
  [{ prompt: '{question}', shots: 1 }, []],
  [{ prompt: '{question} Write [answer].' }, []],
  [{ prompt: '{question} {answer}', masking: 'none' }, []],
])('warns of a prompt that may not do what is meant: %j', async (base, warnings) => {
  expect((await plan({ model: LM, epochs: 0, ...base })).warnings).toEqual(warnings);
});
