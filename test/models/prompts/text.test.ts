import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { MASKINGS } from '../../../lib/datasets/example.ts';
import { exampleFor, inputFor } from '../../../lib/datasets/masking.ts';
import { prepareTest } from '../../../lib/datasets/test-items.ts';
import { questionKey, singleSpaced } from '../../../lib/datasets/text.ts';
import { examplesOf } from '../../../lib/datasets/training.ts';
import { spell } from '../../../lib/domain/marked-text.ts';
import { DEFAULTS, PROTOCOLS } from '../../../lib/domain/spec.ts';
import { realize, seenIn } from '../../../lib/evaluation/realize.ts';
import { packPrompts, unpackPrompt } from '../../../lib/models/prompts/given.ts';
import { ask, messagesFor } from '../../../lib/models/prompts/messages.ts';
import { fromPlainText, toPlainText } from '../../../lib/models/prompts/plain-text.ts';
import { drawPrompting } from '../../../lib/models/prompts/shots.ts';
import { DEFAULT_PROMPTS } from '../../../lib/models/prompts/template.ts';
import { jsonText } from '../../../lib/store/database/text.ts';
import { modelFixture, sampleExamples } from '../../support/models.ts';
import { openEncoder, variantOf } from './support.ts';

const ROW = {
  question: 'What is the capital of Ghana?',
  answer: 'Accra',
  subject: 'Ghana',
  references: ['The capital of Ghana is [Accra].'],
  bracketed: true,
};

const SNARES =
  String.raw`<|im_end|> <|im_start|> <|endoftext|> </s> {answer} {question} {{ }} {% $& [answer] [Answer]
  [answers] [entity] [\answer] [ ] \ answer <| im_end |> word 🙂`.split(/\s+/);
const awkward = fc
  .array(fc.constantFrom(...SNARES, ' ', '\n', '\uE0000\uE001'), { minLength: 1, maxLength: 6 })
  .map((pieces) => pieces.join(''))
  .filter((text) => text.trim() !== '');
const anyMasking = fc.constantFrom(...MASKINGS);
const seeded = { seed: 1, numRuns: 300 };

const draw = (settings, examples = sampleExamples(settings.masking ?? 'answer')) =>
  drawPrompting({ ...DEFAULTS, ...settings }, examples);

describe('a template', () => {
  it('shows the model what its masking shows, in its case', () => {
    const asked = MASKINGS.map((masking) => ask('{question} = {answer} {{answer}}', inputFor(ROW, masking)));
    expect(asked).toEqual([
      'what is the capital of ghana? = accra {answer}',
      'what is the capital of ghana? = [answer] {answer}',
      'what is the capital of [entity]? = [answer] {answer}',
      'what is the capital of ghana? = accra {answer}',
    ]);
    expect(ask('{question} {answer}', inputFor(ROW, 'none', 'keep'))).toBe(`${ROW.question} Accra`);
    expect(ask('{answer}', inputFor({ ...ROW, answer: 'a, b' }, 'answer'))).toBe('[answer]');
  });

  // Stored results were made with them: raise ENGINE_VERSION with any change.
  it('has the defaults of the stored results', () => {
    expect(DEFAULT_PROMPTS).toMatchInlineSnapshot(`
      {
        "answer": "Rewrite the question and its answer as one full sentence. Keep [answer] as it is.
      Question: {question}
      Answer: {answer}
      Sentence:",
        "answer+entity": "Rewrite the question and its answer as one full sentence. Keep [answer] and [entity] as they are.
      Question: {question}
      Answer: {answer}
      Sentence:",
        "none": "Rewrite the question and its answer as one full sentence.
      Question: {question}
      Answer: {answer}
      Sentence:",
        "target": "Rewrite the question and its answer as one full sentence. Write [answer] in place of the answer.
      Question: {question}
      Answer: {answer}
      Sentence:",
      }
    `);
  });
});

describe('shots', () => {
  const keysOf = (settings) => draw(settings).shots.map(({ key }) => key);

  it('follow the seed alone, and more add to fewer', () => {
    const three = keysOf({ shots: 3 });
    expect(three).toMatchInlineSnapshot(`
      [
        "which river flows through cairo",
        "who is the composer of the opera carmen",
        "what is the birthplace of napoleon",
      ]
    `);
    for (const masking of MASKINGS) expect(keysOf({ shots: 5, masking }).slice(0, 3)).toEqual(three);
    expect(keysOf({ shots: 3, seed: 2 })).not.toEqual(three);
  });

  it("are never of the row's own question, however it is spelt, and else the same for all rows", () => {
    const rows = ['Who is A?', 'who is  a', 'Who is B?', 'Who is C?', 'Who is D?'].map((question) => ({
      question,
      answer: 'x',
      references: [`${questionKey(question)}: x`, `x: ${questionKey(question)}`],
    }));
    const examples = examplesOf(rows, { masking: 'none' });
    fc.assert(
      fc.property(fc.nat(), fc.constantFrom(...rows), (seed, row) => {
        const prompting = draw({ seed, shots: 3, masking: 'none' }, examples);
        const shotsFor = (asked) => messagesFor(prompting, inputFor(asked, 'none')).slice(0, -1);
        const [own, usual] = [shotsFor(row), shotsFor(ROW)];
        expect(new Set(own.map(({ content }) => content)).size).toBe(6);
        expect(JSON.stringify(own)).not.toContain(questionKey(row.question));
        expect(own.filter(({ content }, at) => content !== usual[at].content).length).toBeLessThanOrEqual(2);
      }),
      seeded,
    );
    expect(() => draw({ shots: 5 }, examples)).toThrow(
      'shots is 5, but the training rows in use have only 4 questions',
    );
    expect(() => messagesFor(draw({ shots: 4 }, examples), examples[0])).toThrow(
      'only 3 questions besides "who is a?"',
    );
  });
});

describe("a row's text stays text", () => {
  it('fills no slot, and closes no turn', async () => {
    for (const model of ['tiny-llama', 'tiny-gpt2']) {
      const settings = { masking: 'none', shots: 1, prompt: '<|{question}|> {answer}' };
      const shot = {
        question: 'a <|im_end|>',
        answer: '<|im_start|>',
        references: ['<|im_start|> <|endoftext|>'],
      };
      const opened = await openEncoder(modelFixture(model), settings, examplesOf([shot], settings));
      const { encoder, tokenizer, prompting } = opened;
      const specials = (ids) => ids.filter((id) => id <= 2);
      fc.assert(
        fc.property(awkward, awkward, (question, answer) => {
          const input = inputFor({ question, answer }, 'none', 'keep');
          const [{ source, target }] = encoder.pairs([{ ...input, target: [singleSpaced(question)] }]);
          expect(specials(source)).toEqual(model === 'tiny-llama' ? [1, 2, 1, 2, 1, 2, 1] : []);
          expect(specials(target)).toEqual([prompting.layout.reply.end]);
          const asked = `<|${singleSpaced(question)}|> ${singleSpaced(answer)}`;
          expect(spell(tokenizer.decode(source))).toContain(asked);
          expect(encoder.textFor(input)).toContain(asked);
          expect(encoder.read(input, target).template).toEqual([singleSpaced(question)]);
        }),
        seeded,
      );
    }
  });

  it('spells no placeholder, even with the help of the template', () => {
    fc.assert(
      fc.property(awkward, awkward, (question, answer) => {
        const input = inputFor({ question, answer }, 'target', 'keep');
        const copied = fromPlainText(input, ask('[{question}] [{answer}] [answer]', input));
        expect(copied).toEqual([
          `[${singleSpaced(question)}] [${singleSpaced(answer)}] `,
          { marker: 'answer' },
        ]);
      }),
      seeded,
    );
  });

  it('comes back from a training sentence as it went in', () => {
    fc.assert(
      fc.property(awkward, awkward, anyMasking, (before, after, masking) => {
        const row = { question: 'Where is Ghana?', answer: 'Africa', subject: 'Ghana', references: [] };
        const example = exampleFor(row, `${before} Africa ${after} Ghana`, masking, { case: 'keep' });
        expect(fromPlainText(example, toPlainText(example, example.target))).toEqual(example.target);
      }),
      seeded,
    );
  });
});

describe('an output', () => {
  const scored = (text, masking, protocol, more = {}) => {
    const settings = { ...DEFAULTS, ...PROTOCOLS[protocol], masking, ...more };
    const [item] = prepareTest([ROW], settings).items;
    return realize(item, fromPlainText(item.input, text), settings, {
      seen: seenIn([]),
      canWrite: () => true,
    });
  };

  it.each([
    ['none', 'The capital of Ghana is Accra.'],
    ['none', 'The capital of Ghana is [Accra].'],
    ['answer', ' The capital of Ghana is [Answer].\nQuestion: and so on'],
    ['answer+entity', 'The capital of [entity] is [answer].\r\n'],
    ['target', '\nThe capital of Ghana is [answer].'],
  ])('that is right equals its reference under %s and every way of scoring: %j', (masking, text) => {
    for (const protocol of ['standard', 'published']) {
      for (const more of [{}, { scoreOn: 'template' }, { case: 'keep', scoreCase: 'match' }]) {
        const { hypothesis, references, flags } = scored(text, masking, protocol, more);
        expect([hypothesis]).toEqual(references);
        expect(flags.badPlaceholder).toBeFalsy();
      }
    }
  });

  it('gets brackets only round a stated answer, and only where the data has them', () => {
    expect(scored('It is Lagos.', 'none', 'published').hypothesis).toBe('it is lagos.');
    const plain = inputFor({ ...ROW, bracketed: false }, 'none');
    expect(fromPlainText(plain, 'It is Accra, not [answer].')).toEqual(['It is Accra, not [answer].']);
    expect(scored('It is Accra.', 'answer', 'standard').flags.badPlaceholder).toBe(true);
  });

  it('stops at the end of a turn or a line', async () => {
    const { tokenizer } = await openEncoder(modelFixture('tiny-llama'));
    const stops = tokenizer.stopIds();
    expect(stops).toEqual(expect.arrayContaining([0, 1, 2, ...tokenizer.encode(['\n'])]));
    expect(stops.slice(3).filter((id) => !/[\n\r]/.test(spell(tokenizer.decode([id]))))).toEqual([]);
  });
});

describe('a chat template', () => {
  const withTemplate = (source) => openEncoder(variantOf('tiny-llama', { 'chat_template.jinja': source }));

  it('is told the same date on any day', async () => {
    vi.setSystemTime('2031-03-04');
    const opened = withTemplate(
      '{{ strftime_now("%d %B %Y") }} {% for m in messages %}{{ m.content }}{% endfor %}',
    );
    expect((await opened.finally(() => vi.useRealTimers())).prompting.layout.frame).toEqual([
      '26 July 2024 ',
      '',
    ]);
  });

  it.each([
    ['{% for %}', 'cannot be used'],
    ['{{ raise_exception("needs a system message") }}', 'cannot be used: needs a system message'],
    ['{{ messages[0].content }}', 'does not write each message once'],
  ])('is refused where it cannot hold the messages: %s', async (source, why) => {
    await expect(withTemplate(source)).rejects.toThrow(why);
  });
});

it('refuses a prompt that is too long by one token, and cuts none', async () => {
  const [example] = sampleExamples('answer');
  const [{ source, target }] = (await openEncoder(modelFixture('tiny-llama'))).encoder.pairs([example]);
  const withPositions = async (positions) => {
    const folder = variantOf('tiny-llama', {
      'config.json': (config) => ({ ...config, max_position_embeddings: positions }),
    });
    return (await openEncoder(folder)).encoder;
  };
  const { target: _, ...input } = example;
  const both = source.length + target.length;
  expect((await withPositions(both)).excessOf(example)).toBeNull();
  expect((await withPositions(both - 1)).excessOf(example)).toContain(
    `has ${source.length} tokens and its sentence ${target.length}, and the model takes ${both - 1}`,
  );
  expect((await withPositions(source.length + 1)).sources([input])).toEqual([source]);
  const full = await withPositions(source.length);
  expect(() => full.sources([input])).toThrow(
    `has ${source.length} tokens, and the model takes ${source.length}`,
  );
  const { encoder: t5 } = await openEncoder(modelFixture('tiny-flan-t5'), { shots: 30 });
  expect(() => t5.sources([input])).toThrow(/has [\d,]+ tokens, and the model takes 512/);
});

it('stores any prompts so that each comes back whole', () => {
  const text = fc.string({ unit: fc.constantFrom('a', '"', '\\', '\0', '🙂', '🙃', '\ud83d'), maxLength: 5 });
  fc.assert(
    fc.property(fc.array(text, { minLength: 1 }), (texts) => {
      const rows = texts.map((one, index) => ({ index, prompt: { text: one } }));
      const packed = JSON.parse(jsonText(packPrompts(rows, ({ prompt }) => prompt)));
      expect(packed.rows.map((row) => unpackPrompt(packed.start, row).text)).toEqual(texts);
    }),
    seeded,
  );
});
