import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { exampleFor } from '../../lib/datasets/masking.ts';
import { spell } from '../../lib/domain/marked-text.ts';
import { sentenceCodec } from '../../lib/models/pretrained/sentence-codec.ts';
import { TextEncoder } from '../../lib/models/pretrained/text-encoder.ts';
import { MarkedTokenizer } from '../../lib/models/pretrained/tokenizer.ts';
import { packagePath } from '../../lib/platform/paths.ts';

const fixture = (name: string) =>
  JSON.parse(readFileSync(packagePath('test/fixtures/models', name, 'tokenizer.json'), 'utf8'));

/** As T5's: ASCII without a few signs, and some accents. */
const LETTERS = [...Array(94).keys()].map((at) => String.fromCharCode(33 + at)).join('');
const tiny = fixture('tiny-t5');
const json = {
  ...tiny,
  added_tokens: tiny.added_tokens.slice(0, 3),
  model: {
    ...tiny.model,
    vocab: [
      ...tiny.model.vocab.slice(0, 3),
      ...Array.from(`▁áé${LETTERS.replace(/[{}<~^\\`]/g, '')}`, (letter) => [letter, -1]),
    ],
  },
};
const tokenizer = new MarkedTokenizer(json, 'letters');
const [END, UNKNOWN] = [1, 2];
const blueprint = { sourcePrefix: '', tokens: { end: END }, maxLength: Infinity };
const encoder = new TextEncoder({ tokenizer, blueprint });

const SHIPPED = { masking: 'target', case: 'keep' } as const;
const ANSWER = { marker: 'answer' } as const;
const SKODA = { question: 'Who founded Škoda Auto?', answer: 'Václav Klement' };

const codecFor = (settings: any) => sentenceCodec(json, { sourcePrefix: '', end: END, ...settings });
const seen = (asked: any, settings: any = SHIPPED) =>
  spell(tokenizer.decode(codecFor(settings).encode(asked)));
const said = (asked: any, output: any[], settings: any = SHIPPED) =>
  codecFor(settings).decode(asked, [0, ...tokenizer.encode(output), END, 0]);

test('a word that the vocabulary lacks passes as one that it has', () => {
  expect(seen(SKODA)).toBe('Who founded Skoda Auto?[sep_answer] Václav Klement');
  expect(said(SKODA, ['Skoda Auto was founded by ', ANSWER, '.'])).toEqual({
    text: 'Škoda Auto was founded by Václav Klement.',
    template: 'Škoda Auto was founded by [answer].',
    damaged: false,
  });
  expect(said(SKODA, ['skoda auto: ', ANSWER], { masking: 'target' }).text).toBe(
    'škoda auto: václav klement',
  );
  expect(said({ ...SKODA, question: 'who made škoda?' }, ['Skoda is by ', ANSWER]).text).toMatch(/^Škoda is/);
});

test.for([
  ['Is Łódź in Skoda or Škoda?', 'Is Lodz in Skoda or Zorban?'],
  ['As of now, where is Ås?', 'As of now, where is Zorban?'],
  ["Is 東京's C♯ a Zorban?", "Is Kelmir's Vandok a Zorban?"],
])('the stand-ins of %j clash with nothing', ([question, expected]) => {
  expect(seen({ question, answer: 'x' }, { masking: 'answer', case: 'keep' })).toBe(expected);
});

test('a loss is marked, and released settings lose what they lost', () => {
  const released = { masking: 'answer' };
  expect(codecFor(released).encode(SKODA)).toContain(UNKNOWN);
  expect(said(SKODA, ['koda auto is by ', ANSWER], released)).toMatchObject({
    text: 'koda auto is by václav klement',
    damaged: true,
  });
  expect(said(SKODA, ['Scoda Auto is by ', ANSWER]).damaged).toBe(true);
  expect(said(SKODA, ['Skoda Auto, Plzeň: ', ANSWER]).damaged).toBe(true);

  const either = { question: 'Is Škoda or Tatra older?', answer: 'Škoda' };
  expect(said(either, [ANSWER, ' is older.'], released).damaged).toBe(false);
  expect(said(either, ['of koda and tatra, ', ANSWER], released).damaged).toBe(true);
});

test('no character vanishes in silence from a model that writes what it was taught', () => {
  const word = fc.oneof(
    fc.constantFrom(
      ...'Škoda škoda Skoda ŠKODA Zorban İzmir ΟΔΟΣ Ås as {x} a<b km² wait… é 😀 東京'.split(' '),
    ),
    fc.constantFrom('cafe\u0301', '(Łódź),', "Dvořák's", '</s>', '▁', '\u200b'),
    fc.string({ unit: 'grapheme', minLength: 1, maxLength: 4 }).filter((text) => !/[\s[\]]/.test(text)),
  );
  const phrase = fc.array(word, { minLength: 1, maxLength: 6 }).map((words) => words.join(' '));
  const settings = fc.record({
    masking: fc.constantFrom('none', 'answer', 'target'),
    case: fc.constantFrom('lower', 'keep'),
  });
  const property = fc.property(phrase, phrase, settings, (topic, answer, chosen) => {
    const row = { question: `What is ${topic} ?`, answer, references: [], bracketed: true };
    const example: any = exampleFor(row, `The ${topic} is [${answer}] .`, chosen.masking, chosen);
    const { text, damaged } = codecFor(chosen).decode(row, encoder.pairs([example])[0]!.target);
    const whole = `The ${topic} is ${answer} .`;
    const expected = chosen.case === 'keep' ? whole : whole.toLowerCase();
    if (chosen.case === 'keep' || chosen.masking === 'target')
      expect([text, damaged]).toEqual([expected, false]);
    else if (!damaged) expect(text.normalize()).toBe(expected.normalize());
  });
  fc.assert(property, { seed: 19, numRuns: 500 });
});

test('a vocabulary of bytes needs no stand-in', () => {
  const bart = fixture('tiny-bart');
  const codec = sentenceCodec(bart, { ...SHIPPED, sourcePrefix: '', opening: 0, end: 2, maxLength: 128 });
  const ids = codec.encode(SKODA);
  expect([ids[0], ids.at(-1)]).toEqual([0, 2]);
  expect(codec.decode(SKODA, ids)).toMatchObject({
    template: 'Who founded Škoda Auto?[sep_answer] Václav Klement',
    damaged: false,
  });
});

test('a long answer loses its end, and leaves the question whole', () => {
  const asked = { ...SKODA, answer: Array(500).fill('Laurin').join(', ') };
  expect(codecFor(SHIPPED).encode(asked)).toHaveLength(512);
  expect(seen(asked)).toMatch(/^Who founded Skoda Auto\?\[sep_answer\] Laurin, /);
  expect(said(asked, ['Skoda: ', { marker: 'answers' }]).text).toBe(`Škoda: ${asked.answer}`);
});
