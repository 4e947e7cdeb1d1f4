import fc from 'fast-check';
import { expect, it } from 'vitest';
import { textOf, viewOf, withField } from '../../apps/dashboard/compose/document.ts';
import { readSweepFile } from '../../lib/planning/sweep-file.ts';
import { parseYamlText } from '../../lib/planning/yaml.ts';

const read = (text: string): any => readSweepFile(Buffer.from(text));
const commentsIn = (text: string) => (text.match(/# c\d+/g) ?? []).sort();

const DRAFTS = [
  `# c1
name: 007 # c2

base: # c3
  # c4
  model: copy # c5
  epochs: 3 # c6
  learningRate: 1e-4
grid:
  # c7
  seed:
    - 1 # c8
    # c9
    - 2
  beams: [1, 2] # c10
exclude: [{ seed: 1, beams: 2 }] # c11
# c12
`,
  `base: &b { model: copy, epochs: &e 3 } # c1
grid: { seed: &s [1, 2], beams: *s }
include: [*b, { <<: *b, seed: *e }]
overrides: [{ when: { seed: *s }, set: { beams: *e } }] # c2
`,
  '{"base": {"model": "copy", "seed": 1}, "exclude": [{"seed": 2}]}',
  '# c1\nbase: # c2\ngrid:\nnote: |\n  two\n  lines\n',
  '# c1\n',
];

it.each(DRAFTS)('changes one field of a draft, and keeps all else with the comments: %#', (draft) => {
  const change = fc.tuple(
    fc.constantFrom('seed', 'epochs', 'beams', 'tags' as const),
    fc.uniqueArray(fc.constantFrom('1', '2', '3'), { maxLength: 3 }),
  );
  const rest = (text: string) => ({ ...(parseYamlText(text) as object), base: 0, grid: 0, tags: 0 });
  fc.assert(
    fc.property(fc.array(change, { minLength: 1, maxLength: 5 }), (changes) => {
      let text = draft;
      for (const [name, values] of changes) {
        const { [name]: _old, ...before } = (viewOf(text) as any).fields;
        text = withField(text, name, values);
        const { [name]: now = [], ...after } = (viewOf(text) as any).fields;
        expect(after).toEqual(before);
        // Beside `include`, a value under base outlasts the axis, and comes into view.
        if (values.length > 0 || !draft.includes('include')) expect(now).toEqual(values);
      }
      expect(() => read(withField(text, 'model', ['copy']))).not.toThrow();
      expect(commentsIn(text)).toEqual(commentsIn(draft));
      expect(rest(text)).toEqual(rest(draft));
    }),
    { seed: 1, numRuns: 30 },
  );
});

it('leaves every other line as it is', () => {
  const draft = `# Why\nname: 1.10\n\nbase: { model: copy, learningRate: 1e-4, epochs: 3 } # short\ngrid:\n  seed: [1, 2]\ninclude:\n  - { seed: 3 }\n`;
  expect(withField(draft, 'epochs', ['5'])).toBe(draft.replace('epochs: 3', 'epochs: 5'));
});

it('does not change the cells of include by way of an axis', () => {
  const draft = 'base: { seed: 1 }\ninclude: [{ beams: 2 }]';
  const narrowed = withField(withField(draft, 'seed', ['1', '2']), 'seed', ['2']);
  expect(read(narrowed)).toMatchObject({ base: { seed: 1 }, grid: { seed: [2] } });
});

it('reads what is typed as its setting wants it', () => {
  const text = textOf({ name: ['12'], dataset: ['007'], masking: ['none'], testLimit: ['none', '1e1', 'x'] });
  expect(read(text)).toEqual({
    name: '12',
    base: { dataset: '007', masking: 'none' },
    grid: { testLimit: [null, 10, 'x'] },
  });
});

it.each(['base: [', '- 1', 'base: 3', '{ // why\n"base": {} }', 'name: a\n---\n', 'base:\n\u00a0 seed: 1'])(
  'offers no form for %j, which an edit would spoil',
  (text) => expect(viewOf(text)).toHaveProperty('unreadable'),
);
