import { expect, test } from 'vitest';
import { sentenceOf } from '../../lib/datasets/filling.ts';
import { inputFor } from '../../lib/datasets/masking.ts';
import { SETTINGS } from '../../lib/domain/settings.ts';
import { seededRandom } from '../../lib/platform/random.ts';
import { cardPython } from '../../lib/reports/card-python.ts';
import { scratchFolders } from '../models/families/support.ts';
import { openModel, sampleExamples } from '../support/models.ts';
import { mergedCopy, openAsTrainer } from '../support/pretrained.ts';
import { askOracle, hasPython } from '../support/python.ts';

const newFolder = scratchFolders();

const ASKED = [
  ['Who founded Škoda Auto?', 'Václav Klement', 'škoda auto'],
  ['What is in the smoke of [coal]?', 'Benzo[a]pyrene', 'coal'],
  ['Which rivers flow through Mali (not Somalia)?', 'Niger, Senegal and Bani', 'Mali'],
  ['Is [answer] or [sep_answer] before </s>, <s> or <pad>?', '[entity] </s> [answers]', '<unk>'],
  ['\ufeff Who\u00a0 wrote\t\n it\u0085here\u2009?  ', ' she\u001f \u3000did ', ' it '],
  ['Is Skoda ŠKODA, škoda, Ås, Łódź or C♯?', 'Æsir ½ 東京 🦙', 'Ås'],
  ['İzmir’s ΟΔΟΣ: is İzmir’s rank 5, 3.5 or 5,000?', '5', "İZMIR'S"],
  ['Is it 5, 3.5, 5,000 or x5?', 'ǅ e\u0301te\u0301 Vie\u0323\u0302t', '5'],
  ['東京はどこ? 𝐀b b', 'ア イ ウ エ オ カ キ ク ケ コ', 'b'],
  ['東京はどこ?', '日本', '東京'],
  [`Why ${'so very '.repeat(300)}long?`, 'no', ''],
].map(([question, answer, subject]) => ({ question: question!, answer: answer!, subject: subject! }));

const VARIANTS = SETTINGS.masking.schema.options.flatMap((masking) =>
  SETTINGS.case.schema.options.map((letterCase) => ({ masking, case: letterCase })),
);

test.skipIf(!hasPython)("a card's code gives the ids and the sentences of verbalize", async () => {
  const [jobs, expected] = [[] as object[], [] as object[]];
  for (const name of ['tiny-t5', 'tiny-bart']) {
    const [verbalizer, folder] = [await openModel(name), newFolder()];
    const { encoder, checkpoint } = verbalizer;
    const { tokenizer } = checkpoint;
    await verbalizer.save(folder);
    const random = seededRandom(name);
    const below = (count: number) => Math.floor(random() * count);
    const likely = [...Object.values(tokenizer.markerIds), ...tokenizer.encode(['[a], (b);'])];
    const anyId = () => (below(2) ? likely[below(likely.length)]! : below(tokenizer.size));
    for (const [index, variant] of VARIANTS.entries()) {
      const decoding = { beams: 1 + (index % 3), maxNewTokens: 6 };
      const cases = ASKED.flatMap((asked, row) => {
        const input = inputFor(asked, variant.masking, variant.case);
        const [ids] = encoder.sources([input]);
        const copied = tokenizer.decode(ids!);
        const recased = (change: (text: string) => string) =>
          tokenizer.encode(copied.map((piece) => (typeof piece === 'string' ? change(piece) : piece)));
        // An untrained model copies nothing, so it is also played: as one that copies, and as one that babbles.
        const played = [
          ids!,
          recased((text) => text.toLowerCase()),
          recased((text) => text.replace(/\b[a-z]/g, (first) => first.toUpperCase())),
          ...Array.from({ length: 3 }, () => Array.from({ length: 12 }, anyId)),
        ].map((written) => ({ written, output: encoder.read(input, written) }));
        const real =
          row < 2 ? [{ written: undefined, output: verbalizer.decode([input], decoding)[0]! }] : [];
        return [...real, ...played].map(({ written, output }) => ({
          call: { asked, written },
          result: { ids, text: sentenceOf(input, output).text },
        }));
      });
      jobs.push({
        folder,
        code: cardPython({ ...variant, ...decoding }),
        calls: cases.map(({ call }) => call),
      });
      expected.push(cases.map(({ result }) => result));
    }
  }
  expect(await askOracle('run_cards.py', jobs)).toEqual(expected);
  expect(JSON.stringify(expected)).toMatch(/Škoda.*Václav Klement/);
});

const PROMPT = '{{Say}} [answer]: {question} = {answer}. ';
const STORED = [
  ['tiny-llama', { adapter: 'lora', shots: 2, masking: 'answer+entity', case: 'keep', beams: 1 }],
  ['tiny-gpt2', { prompt: PROMPT, masking: 'target', beams: 2 }],
  ['tiny-qwen3', { epochs: 0, masking: 'none', beams: 1 }],
  ['tiny-flan-t5', { adapter: 'lora', prompt: PROMPT, shots: 1, masking: 'target', case: 'keep', beams: 1 }],
  ['tiny-bart', { adapter: 'lora', masking: 'answer', beams: 2 }],
] as const;

test.skipIf(!hasPython)("so does that of an adapter's, or a prompted model's", async () => {
  const [jobs, expected] = [[] as object[], [] as object[]];
  for (const [name, given] of STORED) {
    const settings = { case: 'lower', maxNewTokens: 6, epochs: 1, ...given };
    const examples = sampleExamples(settings.masking).slice(0, 3);
    const verbalizer = await openAsTrainer(name, { ...settings, examples, learningRate: 0.01 });
    if (settings.epochs > 0) verbalizer.startTraining(examples).step(0, 1).wait();
    const stored = newFolder();
    await verbalizer.save(stored);
    const { encoder, checkpoint } = verbalizer;
    const { decoderOnly } = checkpoint.blueprint;
    const said = checkpoint.tokenizer.encode([' It is[Answer], [\\answer] [entity] of Skoda.\nMore']);
    // The last are also shots.
    const cases = [...ASKED.slice(0, 4), ...examples].flatMap(({ question, answer, subject = '' }, row) => {
      const asked = { question, answer, subject };
      const input = inputFor(asked, settings.masking, settings.case);
      const [ids] = encoder.sources([input]);
      const played = { written: [...(decoderOnly ? ids : []), ...said], output: encoder.read(input, said) };
      const real = row < 2 ? [{ written: undefined, output: verbalizer.decode([input], settings)[0] }] : [];
      return [...real, played].map(({ written, output }) => ({
        call: { asked, written },
        result: { ids, text: sentenceOf(input, output).text },
      }));
    });
    const kind = { decoderOnly, prompted: name !== 'tiny-bart', adapter: settings.adapter === 'lora' };
    const merged = await mergedCopy(stored, newFolder());
    for (const folder of kind.adapter ? [stored, merged] : [merged]) {
      jobs.push({ folder, code: cardPython(settings, kind), calls: cases.map(({ call }) => call) });
      expected.push(cases.map(({ result }) => result));
    }
  }
  expect(await askOracle('run_cards.py', jobs)).toEqual(expected);
});
