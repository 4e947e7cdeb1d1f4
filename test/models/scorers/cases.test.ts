// The rules of bench/meaning-cases.ts, on model-written rows.
import { expect, test } from 'vitest';
import { meaningCases } from '../../../bench/meaning-cases.ts';

const row = (relation: string, ...references: string[]) => ({
  question: '',
  answer: '',
  references,
  query: `SELECT ?uri WHERE { <it> <a/ontology/${relation}> ?uri }`,
});

test('each rule makes a sentence wrong in its own way, or leaves the row out', () => {
  const vquanda = [
    row('capital', 'The capital of Ghana is [Accra].'),
    row('capital', '[Lima] is the capital of Peru.'),
    row('spouse', 'The spouse of Odysseus is [Penelope].'),
    row('river', 'The rivers of Peru are [answer].'),
  ];
  const paraqa = [
    row('capital', 'It is [Lima].', 'It is [Lima]', '[Lima] it is.'),
    row('capital', 'It is [Accra].'),
  ];
  const cases = Object.entries(meaningCases({ vquanda, paraqa }, { size: 10, seed: 1 }));
  expect(
    Object.fromEntries(cases.map(([kind, made]) => [kind, made.map(({ hypothesis }) => hypothesis).sort()])),
  ).toEqual({
    paraphrase: ['Lima it is.'],
    negated: [
      'Lima is not the capital of Peru.',
      'The capital of Ghana is not Accra.',
      'The spouse of Odysseus is not Penelope.',
    ],
    'another answer': ['Accra is the capital of Peru.', 'The capital of Ghana is Lima.'],
    swapped: ['Peru is the capital of Lima.', 'The capital of Accra is Ghana.'],
  });
});
