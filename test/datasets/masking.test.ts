import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { countAwkward } from '../../lib/datasets/awkward.ts';
import { maskingExamples } from '../../lib/datasets/example.ts';
import { sentenceFor } from '../../lib/datasets/filling.ts';
import { exampleFor, inputFor } from '../../lib/datasets/masking.ts';
import { prepareTest } from '../../lib/datasets/test-items.ts';
import { normalize } from '../../lib/datasets/text.ts';
import { spell } from '../../lib/domain/marked-text.ts';
import { realize } from '../../lib/evaluation/realize.ts';
import { anyTemplate, openContext, rowsOf, seeded } from './rows.ts';

const MASKINGS = ['none', 'answer', 'answer+entity', 'target'] as const;
const ANSWER = { marker: 'answer' } as const;
const ALL = { testLimit: null, references: 'all', answerFrom: 'first' } as const;
const SOUND = { question: 'Sound?', answer: 'A', sentence: 'It is [A].' };

const ghana = rowsOf({
  question: 'What is the capital of Ghana?',
  answer: 'Accra',
  sentence: 'The capital of Ghana is Accra.',
  subject: 'Ghana',
})[0]!;
const paraphrased = rowsOf({
  question: 'Where?',
  sentence: ['It is in [Rome].', '[Roma] it is.', 'No brackets.'],
})[0]!;

function scored(row: any, template: any[], settings: object = {}) {
  const all = { masking: 'answer', ...ALL, scoreOn: 'sentence', brackets: 'strip', ...settings } as const;
  return realize(prepareTest([row], all).items[0]!, template, all, openContext);
}

it('shows one row under each masking', () => {
  expect(maskingExamples([ghana])).toEqual([
    {
      masking: 'none',
      source: 'what is the capital of ghana? [sep_answer] accra',
      target: 'the capital of ghana is accra.',
    },
    {
      masking: 'answer',
      source: 'what is the capital of ghana?',
      target: 'the capital of ghana is [answer].',
    },
    {
      masking: 'answer+entity',
      source: 'what is the capital of [entity]?',
      target: 'the capital of [entity] is [answer].',
    },
    {
      masking: 'target',
      source: 'what is the capital of ghana? [sep_answer] accra',
      target: 'the capital of ghana is [answer].',
    },
  ]);
});

it('masks in any case, also behind letters that grow when they are lower-cased', () => {
  const row = { question: 'İs İzmir big?', answer: 'YES', subject: 'İZMIR', references: [] };
  const { source, target } = exampleFor(row, 'İİ: Yes, İzmir is.', 'answer+entity', { case: 'keep' }) as any;
  expect([spell(source), spell(target)]).toEqual(['İs [entity] big?', 'İİ: [answer], [entity] is.']);
});

it.for(MASKINGS)('trains on a reworded answer as it is when asked, under %s', (masking) => {
  const row = { question: 'How many?', answer: '2', references: [] };
  const asked = { unmaskable: 'train' } as const;
  expect(exampleFor(row, 'There are two.', masking)).toBe('answerAbsent');
  expect(exampleFor(row, 'There are two.', masking, asked)).toEqual({
    ...inputFor(row, masking),
    target: ['there are two.'],
  });
  expect(exampleFor({ ...row, answer: '' }, 'There are two.', masking, asked)).toBe('noAnswer');
});

describe('an awkward sentence', () => {
  it.each([
    ['extraBrackets', { sentence: 'It is [a [[b], c].' }, 'it is [answers].'],
    ['noBrackets', { sentence: ['It is [open.', 'It is [A].'] }, 'noBrackets'],
    ['listAnswer', { sentence: 'They are [A, B].' }, 'they are [answers].'],
    ['answersDiffer', { sentence: ['It is [A].', 'It is [B].'] }, 'it is [answer].'],
    ['mojibake', { sentence: 'CafÃ© is [A].' }, 'cafã© is [answer].'],
    ['answerAbsent', { answer: 'Rome', sentence: 'It is Paris.' }, 'answerAbsent'],
    ['answerInsideWord', { answer: 'male', sentence: 'She is female.' }, 'answerInsideWord'],
    ['answerInsideWord', { answer: '5', sentence: 'It is 3.5 or 5,000.' }, 'answerInsideWord'],
    [
      'answerRepeated',
      { question: 'Where is the Iran team?', answer: 'Iran', sentence: 'The Iran team is in Iran.' },
      'the iran team is in [answer].',
    ],
    [
      'answerRepeated',
      { question: 'Where is the Iran team?', answer: 'Iran', sentence: 'Iran hosts the Iran team.' },
      '[answer] hosts the iran team.',
    ],
    ['subjectNotInQuestion', { answer: 'A', sentence: 'Bo is A.', subject: 'Bo' }, 'bo is [answer].'],
  ] as const)('%s: %j', (kind, record, outcome) => {
    const row = rowsOf({ question: 'Q?', ...record }, SOUND)[0]!;
    const example = exampleFor(row, row.references[0]!, 'answer+entity');
    expect(typeof example === 'string' ? example : spell(example.target)).toBe(outcome);
    expect(countAwkward([row])[kind]).toBe(1);
  });

  it.each([
    ['male', 'The female is not MALE.', 'the female is not [answer].'],
    ["Joe's", 'It is Joe’s.', 'it is [answer].'],
    ['C++ (1985)', 'It is C++ (1985).', 'it is [answer].'],
    ['北京', '首都是北京。', '首都是[answer]。'],
  ])('finds %s in "%s"', (answer, sentence, target) => {
    expect(maskingExamples(rowsOf({ question: 'Q?', answer, sentence }))[1]!.target).toBe(target);
  });

  it('that spells a placeholder stays text', () => {
    const row = rowsOf({ question: 'Is it [sep_answer]?', sentence: 'They are [answer].' })[0]!;
    expect(exampleFor(row, row.references[0]!, 'none')).toMatchObject({
      source: ['is it [sep_answer]? ', { marker: 'separator' }, ' answer'],
      target: ['they are [answer].'],
    });
    expect(scored(row, ['it is [answer].']).flags.badPlaceholder).toBe(true);
  });
});

describe('test rows', () => {
  it('take their answer and references as the protocol says', () => {
    expect(scored(paraphrased, ['in ', ANSWER, '.'])).toMatchObject({
      template: 'in [answer].',
      hypothesis: 'in rome.',
      references: ['it is in rome.', 'roma it is.', 'no brackets.'],
    });
    expect(
      scored(paraphrased, ['in ', ANSWER, '.'], {
        brackets: 'keep',
        references: 'first',
        answerFrom: 'last',
      }),
    ).toMatchObject({
      hypothesis: 'in [roma].',
      references: ['it is in [rome].'],
    });
  });

  it('keep their position, and those without a sentence are counted', () => {
    const rows = [{ ...ghana, references: [] }, ghana, paraphrased];
    expect(prepareTest(rows, { masking: 'answer', ...ALL, testLimit: 2 })).toMatchObject({
      items: [{ index: 1 }],
      skipped: 1,
    });
    expect(() => prepareTest(rows, { masking: 'answer', ...ALL, testLimit: 1 })).toThrow(
      /nothing can be scored/,
    );
  });

  it('keep brackets that are text', () => {
    const row = rowsOf({
      question: 'Which?',
      answer: 'benzo[a]pyrene',
      sentence: 'It is benzo[a]pyrene.',
    })[0]!;
    expect(scored(row, ['it is ', ANSWER, '.'])).toMatchObject({
      hypothesis: 'it is benzo[a]pyrene.',
      references: ['it is benzo[a]pyrene.'],
    });
  });

  it('hide the answer on both sides under scoreOn: template, even where the output was cut', () => {
    expect(scored(ghana, ['it is accra.'], { masking: 'none', scoreOn: 'template' })).toMatchObject({
      hypothesis: 'it is ANS.',
      references: ['the capital of ghana is ANS.'],
    });
    expect(scored(paraphrased, ['it is [ro'], { masking: 'none', scoreOn: 'template' }).hypothesis).toBe(
      'it is ANS',
    );
  });

  it.each([
    [['ghana has ', ANSWER], { statesAnswer: true, badPlaceholder: false, keepsSubject: true }],
    [['it is accras'], { statesAnswer: false, badPlaceholder: true, keepsSubject: false }],
    [[ANSWER, ' is ', ANSWER], { statesAnswer: true, badPlaceholder: true }],
    [[ANSWER, ' of ', { marker: 'entity' }], { badPlaceholder: true }],
  ])('flag the output %j', (template, flags) => {
    expect(scored(ghana, template).flags).toMatchObject(flags);
  });
});

it('gives people a sentence without brackets', () => {
  expect(sentenceFor(inputFor(ghana, 'none'), ['it is [accra].'])).toBe('it is accra.');
  expect(sentenceFor(inputFor(ghana, 'answer'), ['it is', ANSWER, ' (', ANSWER, ')'])).toBe(
    'it is accra (accra)',
  );
  expect(sentenceFor(inputFor(ghana, 'answer+entity'), [{ marker: 'entity' }, ' has ', ANSWER])).toBe(
    'ghana has accra',
  );
});

it('keeps placeholders that stand side by side apart', () => {
  const [row] = rowsOf({ question: 'Where?', sentence: 'It is in [Mali].' });
  expect(scored(row, [ANSWER, ANSWER, '', ANSWER]).hypothesis).toBe('mali mali mali');
  expect(scored(row, [ANSWER, ANSWER], { brackets: 'keep' }).hypothesis).toBe('[mali] [mali]');
  expect(scored(row, [ANSWER, ANSWER], { scoreOn: 'template' }).hypothesis).toBe('ANS ANS');
});

it('scores the sentence that it gives people, for any template', () => {
  const answers = fc.constantFrom('Mali', 'Mali (country)', 'U.S.', '7', 'Oslo, Lima');
  fc.assert(
    fc.property(
      anyTemplate,
      answers,
      fc.boolean(),
      fc.constantFrom(...MASKINGS),
      (template, answer, bracketed, masking) => {
        const sentence = `Ghana has ${bracketed ? `[${answer}]` : answer}.`;
        const [row] = rowsOf({ question: 'What has Ghana?', answer, subject: 'Ghana', sentence });
        expect(Boolean(row.bracketed)).toBe(bracketed);
        expect(scored(row, template, { masking }).hypothesis).toBe(
          sentenceFor(inputFor(row, masking), template),
        );
      },
    ),
    { ...seeded, numRuns: 1000 },
  );
});

describe('for any row', () => {
  const word = fc.constantFrom(
    'the',
    'male',
    'Female',
    'Iran',
    'İz',
    '3.5',
    '5',
    'a,',
    '$&',
    '(x',
    'é😀',
    '北京',
    'answer',
  );
  const phrase = (minLength: number) =>
    fc.array(word, { minLength, maxLength: 4 }).map((words) => words.join(' '));
  const anyRow = fc
    .record({
      before: phrase(0),
      answer: phrase(1),
      after: phrase(0),
      subject: phrase(1),
      bracketed: fc.boolean(),
      gap: fc.constantFrom(' ', '  ', '\n'),
    })
    .map(({ before, answer, after, subject, bracketed, gap }) => {
      const sentence = [before, subject, bracketed ? `[${answer}]` : answer, after].join(gap);
      return rowsOf({ question: `${after} ${subject} ?`, answer, sentence, subject })[0]!;
    });
  const trained = (row: any, masking: any) => exampleFor(row, row.references[0], masking) as any;

  it('filling the target gives back the sentence, under every masking and protocol', () => {
    fc.assert(
      fc.property(anyRow, fc.constantFrom(...MASKINGS), (row, masking) => {
        const { target } = trained(row, masking);
        expect(scored(row, target, { masking, brackets: 'keep' }).hypothesis).toBe(
          normalize(row.references[0]!),
        );
        const { hypothesis, references, flags } = scored(row, target, { masking });
        expect([hypothesis]).toEqual(references);
        expect(hypothesis).not.toMatch(/[[\]]/);
        expect(flags).toMatchObject({
          statesAnswer: true,
          badPlaceholder: masking === 'none' ? null : false,
        });
      }),
      seeded,
    );
  });

  it('the template of a perfect output equals that of its reference', () => {
    fc.assert(
      fc.property(anyRow, fc.constantFrom(...MASKINGS), (row, masking) => {
        const { hypothesis, references } = scored(row, trained(row, masking).target, {
          masking,
          scoreOn: 'template',
        });
        expect([hypothesis]).toEqual(references);
        expect(hypothesis.split('ANS')).toHaveLength(2);
      }),
      seeded,
    );
  });

  it('a kept case comes back, and is scored only when asked', () => {
    fc.assert(
      fc.property(
        anyRow,
        fc.constantFrom(...MASKINGS),
        fc.constantFrom('sentence', 'template'),
        (row, masking, scoreOn) => {
          const { target } = exampleFor(row, row.references[0]!, masking, { case: 'keep' }) as any;
          const settings = { masking, scoreOn, case: 'keep' };
          const { template: _, ...lower } = scored(row, trained(row, masking).target, { masking, scoreOn });
          expect(scored(row, target, settings)).toMatchObject(lower);
          const { hypothesis, references } = scored(row, target, { ...settings, scoreCase: 'match' });
          // An answer or a subject is filled in as it is given, wherever the sentence has it in another case.
          expect(hypothesis.toLowerCase()).toBe(references[0]!.toLowerCase());
          if (row.bracketed && masking !== 'answer+entity') expect([hypothesis]).toEqual(references);
        },
      ),
      seeded,
    );
  });

  it('a masked source does not depend on the answer', () => {
    fc.assert(
      fc.property(
        anyRow,
        phrase(1),
        fc.constantFrom('answer' as const, 'answer+entity' as const),
        (row, answer, masking) => {
          expect(inputFor({ ...row, answer }, masking).source).toEqual(trained(row, masking).source);
        },
      ),
      seeded,
    );
  });

  it('a sentence is dropped under all maskings or none', () => {
    fc.assert(
      fc.property(anyRow, phrase(1), (row, sentence) => {
        expect(new Set(MASKINGS.map((masking) => typeof exampleFor(row, sentence, masking))).size).toBe(1);
      }),
      seeded,
    );
  });
});
