// Decoder-only checkpoints, beyond their parity with transformers.
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { expectedOf } from '../../bench/parity.ts';
import { ContinuedView } from '../../lib/engine/continued-view.ts';
import { continuationOf, sharedStart } from '../../lib/engine/shared-start.ts';
import { folderFiles } from '../../lib/models/checkpoints/files.ts';
import { folderRevision } from '../../lib/models/checkpoints/folders.ts';
import { llamaConfig } from '../../lib/models/families/llama/config.ts';
import { readConfig } from '../../lib/models/pretrained/config.ts';
import { anyPretrained } from '../../lib/models/pretrained/index.ts';
import { modelFixture, openModel } from '../support/models.ts';

const root = mkdtempSync(join(tmpdir(), 'verbalab-decoders-'));
afterAll(() => rmSync(root, { recursive: true }));

const configOf = (name: string) => JSON.parse(readFileSync(modelFixture(name, 'config.json'), 'utf8'));

function copyOf(name: string, changes = {}) {
  const folder = mkdtempSync(join(root, 'model-'));
  cpSync(modelFixture(name), folder, { recursive: true });
  writeFileSync(join(folder, 'config.json'), JSON.stringify({ ...configOf(name), ...changes }));
  return folder;
}

/** How many tokens the model reads outside its decoding steps. */
function tokensRead(work: () => unknown) {
  const spy = vi.spyOn(ContinuedView.prototype, 'continuedFeeds');
  work();
  const count = spy.mock.calls.flatMap(([read]) => read.flatMap(({ ids }) => ids)).length;
  spy.mockRestore();
  return count;
}

describe('configs', () => {
  test.each<[string, object, RegExp]>([
    [
      'tiny-llama',
      { model_type: 'mistral', architectures: ['MistralForCausalLM'] },
      /mistral model \(MistralForCausalLM\).*Llama/,
    ],
    ['tiny-llama', { architectures: ['LlamaForSequenceClassification'] }, /LlamaForSequenceClassification/],
    ['tiny-llama', { quantization_config: { bits: 4 } }, /quantization_config/],
    ['tiny-llama', { hidden_act: 'gelu' }, /hidden_act: "gelu" is not implemented/],
    ['tiny-llama', { num_key_value_heads: 3 }, /num_key_value_heads: must divide/],
    ['tiny-llama', { rope_scaling: { type: 'yarn', factor: 4 } }, /rope_type: "yarn" is not implemented/],
    ['tiny-llama', { partial_rotary_factor: 0.5 }, /partial_rotary_factor: 0.5/],
    ['tiny-qwen2', { use_sliding_window: true }, /use_sliding_window: true/],
    ['tiny-qwen3', { layer_types: ['full_attention', 'sliding_attention'] }, /"sliding_attention"/],
    ['tiny-qwen3', { eos_token_id: null }, /eos_token_id: must name/],
    ['tiny-gpt2', { scale_attn_by_inverse_layer_idx: true }, /scale_attn_by_inverse_layer_idx: true/],
  ])('%s with %j is refused at submission', async (name, changes, message) => {
    vi.stubEnv('VERBALAB_MODEL_ROOTS', root);
    await expect(anyPretrained.identify(copyOf(name, changes))).rejects.toThrow(message);
    vi.unstubAllEnvs();
  });

  test('a sliding window that is not in use is no obstacle', () => {
    const config = { ...configOf('tiny-qwen2'), sliding_window: 32_768, layer_types: undefined };
    expect(readConfig(config, 'it').blueprint.decoderOnly).toBe(true);
  });

  test.each(['tiny-llama', 'tiny-qwen2', 'tiny-qwen3'])(
    'the older spelling of the rotary positions of %s means the same',
    (name) => {
      const { rope_parameters: rope, ...rest } = configOf(name);
      const { rope_theta, rope_type: type, ...scaling } = rope;
      const older = { ...rest, rope_theta, rope_scaling: type === 'default' ? null : { type, ...scaling } };
      expect(llamaConfig({ className: '', defaults: {} }).parse(older).rope_parameters).toEqual(rope);
    },
  );

  test("a folder's revision follows its chat template, unless it has an encoder", async () => {
    for (const [name, count] of [
      ['tiny-llama', 3],
      ['tiny-t5', 1],
    ] as const) {
      const folder = copyOf(name);
      const revisions = [await folderRevision(folderFiles(folder))];
      for (const file of ['tokenizer_config.json', 'chat_template.jinja']) {
        writeFileSync(join(folder, file), '{"chat_template": "another"}');
        revisions.push(await folderRevision(folderFiles(folder)));
      }
      expect(new Set(revisions).size).toBe(count);
    }
  });
});

describe('the shared start', async () => {
  const [llama, gpt2] = [(await openModel('tiny-llama')).network, (await openModel('tiny-gpt2')).network];
  const start = Array.from({ length: 30 }, (_, at) => 100 + at);
  const odd = [...start.slice(0, 5), ...start];
  const sources = [odd, ...Array.from({ length: 20 }, (_, row) => [...start, 10 + row, 7, 8])];
  const settings = { beams: 1, maxNewTokens: 6 };

  test('and a continuation give the sequence back', () => {
    fc.assert(
      fc.property(fc.array(fc.array(fc.nat(1)), { minLength: 1 }), (sequences) => {
        const found = sharedStart(sequences);
        const parts = sequences.map((sequence) => continuationOf(found, sequence));
        expect(parts.map(({ shared, ids }) => [...found.slice(0, shared), ...ids])).toEqual(sequences);
      }),
      { seed: 1 },
    );
  });

  test('is read once in decoding, beside an odd row too, and changes no output', () => {
    let outputs;
    expect(tokensRead(() => (outputs = llama.generate(sources, settings)))).toBe(30 + 29 + 20 * 2);
    expect(outputs.slice(0, 3)).toEqual(
      sources.slice(0, 3).flatMap((source) => llama.generate([source], settings)),
    );
  });

  test('is read once in training, but not under dropout', () => {
    const pairs = sources.map((source) => ({ source, target: [9, 2] }));
    expect(tokensRead(() => llama.model.feeds(pairs, 1, [0, 0]))).toBe(30 + 31 + 20 * 4);
    expect(tokensRead(() => gpt2.model.feeds(pairs, 1, [0, 0]))).toBe(36 + 20 * 34);
  });

  test('serves prompts that take several calls to read', () => {
    const { sources: few, decoded } = expectedOf('tiny-llama');
    const outputs = llama.generate(Array(5).fill(few).flat(), decoded[1]);
    expect(outputs.map(({ ids }) => ids)).toEqual(Array(5).fill(decoded[1].ids).flat());
  });

  test('an output ends with the positions, and a text past them is refused', () => {
    const long = expectedOf('tiny-gpt2').sources.at(-1);
    expect(gpt2.generate([long, [...long, 5, 5]], settings).map((output) => output.ids.length)).toEqual([
      3, 1,
    ]);
    expect(() => gpt2.generate([[...long, 5, 5, 5]], settings)).toThrow(
      /512 tokens and 1 more.*512 positions/,
    );
    expect(() => gpt2.model.feeds([{ source: long, target: [5, 5, 5, 0] }], 1, [0, 0])).toThrow(
      '509 tokens and 4 more',
    );
    expect(() => gpt2.generate([[]], settings)).toThrow('a prompt is empty');
  });
});
