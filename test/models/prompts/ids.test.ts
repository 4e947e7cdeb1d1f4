// The ids of prompts, beside those of Python transformers.
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { inputFor } from '../../../lib/datasets/masking.ts';
import { spell } from '../../../lib/domain/marked-text.ts';
import { hubFiles } from '../../../lib/models/checkpoints/files.ts';
import { identify } from '../../../lib/models/pretrained/identify.ts';
import { messagesFor } from '../../../lib/models/prompts/messages.ts';
import { examplesIn, modelFixture, sampleExamples } from '../../support/models.ts';
import { askOracle, hasPython } from '../../support/python.ts';
import { hasShared, sharedPath } from '../../support/shared.ts';
import { openEncoder, variantOf } from './support.ts';

/** With the constructs of Llama 3's template. */
const DATED = `{{- bos_token }}
{%- if not date_string is defined %}
    {%- set date_string = strftime_now("%d %b %Y") %}
{%- endif %}
{%- if tools is not none %}tools{% endif %}
{{- '<|im_start|>system\\nToday: ' + date_string + '<|im_end|>' }}
{%- for message in messages %}
    {{- '<|im_start|>' + message.role + '\\n\\n' + message.content | trim + '<|im_end|>' }}
{%- endfor %}
{%- if add_generation_prompt %}
    {{- '<|im_start|>assistant\\n\\n' }}
{%- endif %}
`;

/** With those of Qwen3's. */
const THINKING = `{%- set ns = namespace(last=-1) %}
{%- for message in messages[::-1] %}
    {%- if ns.last < 0 and message.role == 'user' and not message.content.startswith('<tool>') %}
        {%- set ns.last = messages | length - 1 - loop.index0 %}
    {%- endif %}
{%- endfor %}
{%- for message in messages %}
    {{- '<|im_start|>' + message.role + '\\n' }}
    {%- if loop.index0 > ns.last %}{{ '<think>\\n\\n</think>\\n\\n' }}{% endif %}
    {{- message.content.split('</think>')[-1].lstrip('\\n') + '<|im_end|>\\n' }}
{%- endfor %}
{%- if add_generation_prompt %}
    {{- '<|im_start|>assistant\\n' }}
    {%- if enable_thinking is defined and enable_thinking is false %}{{ '<think>\\n\\n</think>\\n\\n' }}{% endif %}
{%- endif %}`;

/** With those of Llama 2's, whose turns end in no special token of their own. */
const BRACKETED = `{% for message in messages %}{% if message.role == 'user' %}{{ bos_token + '[INST] ' + message.content.strip() + ' [/INST]' }}{% else %}{{ ' ' + message.content + eos_token }}{% endif %}{% endfor %}`;

const added = (id: number, content: string, more = {}) => ({
  id,
  content,
  special: true,
  single_word: false,
  lstrip: false,
  rstrip: false,
  normalized: false,
  ...more,
});

/** As Llama 2's: it spells spaces as "▁", falls back on bytes, and opens each text with a token. */
function sentencePieceLike(chatTemplate?: string) {
  const bytes = Array.from(
    { length: 256 },
    (_, at) => `<0x${at.toString(16).toUpperCase().padStart(2, '0')}>`,
  );
  const tokens = ['<unk>', '<s>', '</s>', ...bytes, ...'▁abcdefghijklmnopqrstuvwxyz'.split(''), '▁t', '▁a'];
  const text = { Sequence: { id: 'A', type_id: 0 } };
  const single = [{ SpecialToken: { id: '<s>', type_id: 0 } }, text];
  return variantOf('tiny-llama', {
    'tokenizer.json': () => ({
      version: '1.0',
      added_tokens: tokens.slice(0, 3).map((content, id) => added(id, content)),
      normalizer: null,
      pre_tokenizer: { type: 'Metaspace', replacement: '▁', prepend_scheme: 'first', split: false },
      post_processor: {
        type: 'TemplateProcessing',
        single,
        pair: [...single, { Sequence: { id: 'B', type_id: 1 } }],
        special_tokens: { '<s>': { id: '<s>', ids: [1], tokens: ['<s>'] } },
      },
      decoder: {
        type: 'Sequence',
        decoders: [
          { type: 'Replace', pattern: { String: '▁' }, content: ' ' },
          { type: 'ByteFallback' },
          { type: 'Fuse' },
        ],
      },
      model: {
        type: 'BPE',
        unk_token: '<unk>',
        byte_fallback: true,
        vocab: Object.fromEntries(tokens.map((token, id) => [token, id])),
        merges: ['▁ t', '▁ a'],
      },
    }),
    'tokenizer_config.json': () => ({
      tokenizer_class: 'PreTrainedTokenizerFast',
      bos_token: { __type: 'AddedToken', content: '<s>' },
      eos_token: '</s>',
      chat_template: chatTemplate,
    }),
  });
}

const ODD_ROWS = [
  { question: "Who's José's 東京 café, in 1984 or 20,000?", answer: 'Ünal 🙂' },
  { question: 'What is {answer} + {{ 2 }} \\ "3"?', answer: '' },
  { question: '\u0000 \u0004 \ufeff \u0085 \ue000 ½ 1½2 ٣?', answer: "it's 3.14" },
];

async function casesOf(model, shots: number, examples = sampleExamples('none'), rows = 8) {
  const opened = await openEncoder(model, { masking: 'none', shots }, examples);
  const inputs = [...examples.slice(0, rows), ...ODD_ROWS.map((row) => inputFor(row, 'none', 'keep'))];
  const folder = dirname(opened.files.local('tokenizer.json'));
  return { ...opened, folder, inputs, trained: examples.slice(0, 8) };
}

function withChatTemplate({ encoder, prompting, folder, inputs, trained }) {
  const said = (example) => ({ role: 'assistant', content: spell(example.target) });
  const chats = [
    ...inputs.map((input) => messagesFor(prompting, input)),
    ...trained.map((example) => [...messagesFor(prompting, example), said(example)]),
  ];
  const { end } = prompting.layout.reply;
  const ours = [
    ...encoder.sources(inputs),
    ...encoder.pairs(trained).map(({ source, target }) => [...source, ...target]),
  ];
  // Nothing is learnt past the end of the turn.
  const upToEnd = (ids, at) => (at < inputs.length ? ids : ids.slice(0, ids.lastIndexOf(end) + 1));
  return { job: { folder, chats }, ours, tidy: upToEnd };
}

function withPlainLayout({ encoder, prompting, folder, inputs }) {
  const texts = inputs.map((input) =>
    messagesFor(prompting, input)
      .map(({ role, content }) => (role === 'user' ? content : ` ${content}\n\n`))
      .join(''),
  );
  return { job: { folder, texts }, ours: encoder.sources(inputs), tidy: (ids) => ids };
}

async function served(name: string) {
  const { canonicalName, revision } = await identify(name);
  const files = hubFiles(canonicalName, revision!, () => {});
  await files.fetch('tokenizer_config.json');
  return files;
}

test.skipIf(!hasPython)(
  'prompts and training sentences have the ids that transformers gives',
  { timeout: 600_000 },
  async () => {
    const chatModels = [
      modelFixture('tiny-llama'),
      variantOf('tiny-llama', {
        'chat_template.jinja': DATED.replaceAll('\n', '\r\n'),
        'tokenizer_config.json': (config) => ({ ...config, bos_token: '<|endoftext|>' }),
      }),
      variantOf('tiny-qwen3', {
        'tokenizer.json': (json) => {
          const size = Object.keys(json.model.vocab).length;
          const more = [
            added(size, '<think>', { special: false }),
            added(size + 1, '</think>', { special: false, lstrip: true }),
          ];
          return { ...json, added_tokens: [...json.added_tokens, ...more] };
        },
        'tokenizer_config.json': (config) => ({
          ...config,
          chat_template: [
            { name: 'tool_use', template: 'other' },
            { name: 'default', template: THINKING },
          ],
        }),
      }),
      sentencePieceLike(BRACKETED),
    ];
    const real = hasShared
      ? examplesIn(sharedPath('data', 'vquanda', 'test.json'), 'none')
      : sampleExamples('none');
    const cases = [
      withChatTemplate(await casesOf(await served('smollm2-135m-instruct'), 3, real, 200)),
      withPlainLayout(await casesOf(await served('gpt2'), 3, real, 30)),
      withPlainLayout(await casesOf(sentencePieceLike(), 1)),
      withPlainLayout({
        ...(await casesOf(modelFixture('tiny-flan-t5'), 1)),
        inputs: sampleExamples('none').slice(0, 8),
      }),
    ];
    for (const model of chatModels)
      for (const shots of [0, 1]) cases.push(withChatTemplate(await casesOf(model, shots)));

    const expected = await askOracle(
      'chat_ids.py',
      cases.map(({ job }) => job),
    );
    const differing = cases.flatMap(({ job, ours, tidy }, at) => {
      expect(ours).toHaveLength(expected[at].length);
      return ours.flatMap((ids, row) => {
        const theirs = tidy(expected[at][row], row);
        const from = [...ids, -1].findIndex((id, place) => id !== (theirs[place] ?? -1));
        const near = (all) => all.slice(from, from + 8).join();
        return from < 0
          ? []
          : [`${job.folder}, row ${row}, from ${from}: ${near(ids)} against ${near(theirs)}`];
      });
    });
    expect(differing).toEqual([]);
  },
);
