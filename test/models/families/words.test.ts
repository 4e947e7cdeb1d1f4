import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { exampleFor, inputFor } from '../../../lib/datasets/masking.ts';
import type { TrainingExample } from '../../../lib/domain/example.ts';
import { spell } from '../../../lib/domain/marked-text.ts';
import { logicalForm } from '../../../lib/models/families/vogue/logical-form.ts';
import { withNegatives } from '../../../lib/models/families/vogue/objective.ts';
import { VOGUE_WORDS } from '../../../lib/models/families/vogue/words.ts';
import { noam } from '../../../lib/models/schedules.ts';
import { Vocabulary } from '../../../lib/models/from-scratch/vocabulary.ts';
import { fromWords, lacksWords, piecesOf, textOf, toWords } from '../../../lib/models/from-scratch/words.ts';
import { familyFor } from '../../../lib/models/lookup.ts';
import { RECIPE } from '../../support/models.ts';

describe('words', () => {
  test('an output is damaged by an unknown word that it shows or had to copy, and not by a masked answer', () => {
    const lacks = (question: string, output: string, masking: 'target' | 'none' = 'target') => {
      const input = inputFor({ question, answer: 'Klement' }, masking, 'keep');
      return lacksWords(input, toWords(piecesOf(input.source)), [output], (word) =>
        /Who|made|Ford/.test(word),
      );
    };
    expect(lacks('Who made Ford?', 'Ford')).toBe(false);
    expect(lacks('Who made Ford?', 'Ford', 'none')).toBe(true);
    expect(lacks('Who made Ford?', '⁇')).toBe(true);
    expect(lacks('Who made Škoda?', 'Ford')).toBe(true);
  });

  test('a word is the same beside any punctuation', () => {
    const words = toWords(["(paris), paris's 3.5 km-long paris."]);
    expect(words.map((word) => word.trim()).join('|')).toBe("(|paris|)|,|paris|'s|3.5|km-long|paris|.");
    expect(words.filter((word) => word === 'paris')).toHaveLength(3);
  });

  test('any text comes back with its spacing, and text that spells a token stays text', () => {
    const piece = fc.oneof(
      fc.constantFrom(' ', '[answer]', '<answer >', "'s", '(', '.', 'a'),
      fc.string({ unit: 'grapheme', maxLength: 4 }),
    );
    const text = fc.array(piece).map((pieces) => pieces.join('').replace(/\s+/g, ' '));
    fc.assert(
      fc.property(text, text, (before, after) => {
        const marked = [before.trimStart(), { marker: 'answer' } as const, after.trimEnd()].filter(Boolean);
        expect(textOf(fromWords(toWords(piecesOf(marked))))).toEqual(marked);
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  test('a word seen once is unknown, and is written as one character', () => {
    const vocabulary = Vocabulary.of([toWords(['the red fox']), toWords(['the red hen'])], 2);
    const ids = vocabulary.encode(toWords(['the fox red']));
    expect(textOf(fromWords(vocabulary.decode(ids)))).toEqual(['the ⁇ red']);
  });
});

test.each([
  ['transformer', 512],
  ['vogue', 300],
])("the defaults of %s give Noam's rates", async (model, width) => {
  const { defaults } = await familyFor(model).identify(model);
  for (const step of [1, 500, defaults.warmupSteps, 20_000]) {
    const published = width ** -0.5 * Math.min(step ** -0.5, step * defaults.warmupSteps ** -1.5);
    expect(noam(step - 1, { ...RECIPE, ...defaults }) / published).toBeCloseTo(1, 3);
  }
});

describe("VOGUE's logical forms", () => {
  const sparql = (query: string) =>
    query
      .replace(/E\((.*?)\)(?!\))/g, '<http://dbpedia.org/resource/$1>')
      .replace(/P\((\w+)\)/g, '<http://dbpedia.org/ontology/$1>')
      .replace('TYPE', '<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>');
  const form = (input: object) =>
    logicalForm(input)
      .map((term) => (typeof term === 'string' ? term : `«${term.entity}»`))
      .join('');

  test.each([
    ['SELECT DISTINCT ?uri WHERE { E(AC/DC) P(genre) ?uri }', 'find(genre,«ac/dc»)'],
    [
      'SELECT DISTINCT COUNT(?uri) WHERE {?uri P(city) E(S%C3%A3o_Paulo) . }',
      'count(find_reverse(city,«são paulo»))',
    ],
    ['ASK WHERE { E(Peru) P(capital) E(Lima) }', 'is_in(«lima»,find(capital,«peru»))'],
    ['SELECT ?uri WHERE { E(A) P(p) ?uri. E(B) P(q) ?uri}', 'intersection(find(p,«a»),find(q,«b»))'],
    [
      'SELECT ?uri WHERE { ?x P(owner) E(Cook_Inc.) . ?x P(hub) ?uri . ?x TYPE P(Airline)}',
      'find(hub,filter_type(find_reverse(owner,«cook inc.»),airline))',
    ],
    ['PREFIX r: <x:/> SELECT ?c { r:New_York r:mayor ?c. }', 'find(mayor,«new york»)'],
    ['SELECT ?a { ?a P(p) ?b . ?b P(q) ?a }', 'intersection(find_reverse(p,all),find(q,all))'],
    ['SELECT ?a { E(Oslo) P(size) ?a FILTER(?a > 3) }', 'select?a{«oslo»size?afilter(?a>3)}'],
    ['find(president, us)', 'find(president,us)'],
  ])('%s', (query, expected) => {
    expect(form({ query: sparql(query).toLowerCase() })).toBe(expected);
  });

  test('a subject and a relation give one, and a subject alone gives none', () => {
    expect([form({ subject: 'italy', relation: 'p194' }), form({ subject: 'italy' })]).toEqual([
      'find(p194,«italy»)',
      '',
    ]);
  });

  const example = (row: object, sentence: string, masking: any = 'answer') =>
    exampleFor({ answer: 'X', bracketed: true, ...row } as any, sentence, masking) as TrainingExample;
  const shown = (words: string[]) => words.map((word) => word.trim().replace(' >', '>')).join(' ');

  test('entities become numbered placeholders, misspelt ones too, and are filled with their labels', () => {
    const row = example(
      {
        question: 'Which show by Russell T Davis features Luxuria?',
        query: sparql('SELECT ?x { ?x P(guest) E(Luxuria_(band)) . ?x P(writer) E(Russell_T_Davies) }'),
      },
      "Luxuria is in Russell T Davies's [X].",
    );
    const [{ question, form: flat }, target] = [VOGUE_WORDS.read(row), VOGUE_WORDS.readTarget(row)];
    expect([question, flat, target].map(shown)).toEqual([
      'which show by <entity1> features <entity2> ?',
      'intersection ( find_reverse ( guest , <entity2> ) , find_reverse ( writer , <entity1> ) )',
      "<entity2> is in <entity1> 's <answer> .",
    ]);
    expect(spell(VOGUE_WORDS.write(target, row))).toBe("luxuria is in russell t davies's [answer].");
  });

  test("a subject that is masked already keeps the dataset's marker", () => {
    const fields = { question: 'Who rules Italy?', subject: 'Italy', relation: 'P194' };
    const row = example(fields, '[X] rules Italy.', 'answer+entity');
    expect(shown(VOGUE_WORDS.read(row).form)).toBe('find ( p194 , <entity> )');
    expect(VOGUE_WORDS.write(VOGUE_WORDS.readTarget(row), row)).toEqual(row.target);
  });

  test('each example comes again with a form that is not its own', () => {
    for (const forms of [[5, 6, 7], [5, 5], [5]]) {
      const examples = forms.map((word) => ({ question: [9, 2], form: [word, 2], target: [8, 2] }));
      const doubled = withNegatives(examples, 1);
      expect(doubled.filter(({ matches }) => matches)).toMatchObject(examples);
      const negatives = doubled.filter(({ matches }) => !matches);
      expect(negatives.map(({ form: other }, at) => other[0] === forms[at])).toEqual(forms.map(() => false));
    }
  });
});
