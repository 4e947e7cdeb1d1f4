// Compiles each family's programs for cards that are not here, by training and decoding on a backend that runs nothing.
import { Command, Option } from 'commander';
import type { TrainingExample } from '../lib/domain/example.ts';
import { DEFAULTS, type Masking, type Recipe } from '../lib/domain/spec.ts';
import type { Backend } from '../lib/engine/backend.ts';
import {
  absentCards,
  CARD_NAMES,
  type CardName,
  type CompiledProgram,
} from '../lib/engine/runtime/absent-cards.ts';
import { folderFiles } from '../lib/models/checkpoints/files.ts';
import { Bert } from '../lib/models/families/bert/bert.ts';
import { Gpt2 } from '../lib/models/families/gpt2/gpt2.ts';
import { openRnn } from '../lib/models/families/rnn/network.ts';
import { openTransformer } from '../lib/models/families/transformer/network.ts';
import { openVogue } from '../lib/models/families/vogue/network.ts';
import type { OpenOptions, Verbalizer } from '../lib/models/family.ts';
import { familyFor } from '../lib/models/lookup.ts';
import { readLanguageModel } from '../lib/models/pretrained/frozen.ts';
import { messageOf } from '../lib/platform/errors.ts';
import { packagePath } from '../lib/platform/paths.ts';
import { openOn, TINY_DECODERS, TINY_MODELS } from './parity.ts';
import { runScorers } from './scorer-programs.ts';
import { trainingExamples } from './workload.ts';

interface Options {
  cards: CardName[];
  precisions?: Recipe['precision'][];
  masking: Masking;
  quick?: boolean;
  json?: boolean;
}

interface Row extends CompiledProgram {
  model: string;
  card: CardName;
  precision: string;
  program: string;
}

const SMALL = { width: 32, heads: 2, layers: 1, feedForward: 32, dropout: 0.1 };

const TINY: Record<string, (options: OpenOptions) => Promise<Verbalizer>> = {
  ...Object.fromEntries(
    [...TINY_MODELS, ...TINY_DECODERS].map((name) => [
      name,
      async ({ backend, recipe }: OpenOptions) => openOn(await backend(), name, { recipe }),
    ]),
  ),
  'tiny-rnn': (options) => openRnn(options, { embedding: 16, hidden: 16, layers: 1, dropout: 0.1 }),
  'tiny-transformer': (options) => openTransformer(options, { ...SMALL, positions: 'learned' }),
  'tiny-vogue': (options) => openVogue(options, undefined, { ...SMALL, positions: 'sinusoidal' }),
};

/** Between them, they get all that a recipe can add to a step. */
const TUNING: Record<string, Partial<Recipe>> = {
  'tiny-mt5': { weightDecay: 0.01, labelSmoothing: 0.1 },
  'tiny-llama': { adapter: 'lora' },
};

/** Each is built of the layers of one that is checked. */
const NOT_QUICK = ['tiny-mt5', 'tiny-transformer', 'tiny-vogue', 'tiny-qwen2', 'tiny-qwen3'];

/** An encoder-decoder and a decoder alone, whose caches beams rearrange in different ways. */
const QUICK_WITH_BEAMS = ['tiny-t5', 'tiny-llama'];

/** Short, since the RNN is unrolled over them. */
const TINY_EXAMPLES = Array.from({ length: 8 }, (): TrainingExample => {
  const [question, answerSlot] = ['who wrote it?', [{ marker: 'answer' } as const]];
  return {
    source: [question],
    answerSlot,
    question,
    answer: 'she',
    subject: 'it',
    relation: 'author',
    target: [...answerSlot, ' wrote it.'],
  };
});

async function runLanguageModels(backend: Backend, begin: (program: string) => void): Promise<void> {
  const read = (name: string): ReturnType<typeof readLanguageModel> =>
    readLanguageModel(folderFiles(packagePath('test', 'fixtures', 'baselines', name)));
  begin('ranking');
  new Gpt2(backend, await read('tiny-gpt2')).logProbabilities(['she wrote it.']);
  begin('filling');
  new Bert(backend, await read('tiny-bert')).likeliestWords([{ before: 'she wrote', after: 'it.' }]);
}

/** Those that are only run forwards. */
const FROZEN: Record<string, typeof runScorers> = {
  'tiny-akermi': runLanguageModels,
  'tiny-scorers': runScorers,
};

async function run(
  model: string,
  backend: Backend,
  { masking, precision, quick }: Pick<Options, 'masking' | 'quick'> & Pick<Recipe, 'precision'>,
  begin: (program: string) => void,
): Promise<void> {
  if (model in FROZEN) return FROZEN[model]!(backend, begin);
  const tiny = TINY[model];
  const { revision, defaults } = await familyFor(tiny ? 'rnn' : model).identify(tiny ? 'rnn' : model);
  const recipe = { ...DEFAULTS, ...defaults, precision, ...TUNING[model] };
  const options = { model, revision: revision!, recipe, backend: async () => backend, report: () => {} };
  const verbalizer = await (tiny ? tiny(options) : familyFor(model).open(options));
  const examples = tiny ? TINY_EXAMPLES : await trainingExamples(masking);
  begin('training');
  for (const compile of verbalizer.startTraining(examples)?.programs(1) ?? []) compile();
  for (const beams of quick && !QUICK_WITH_BEAMS.includes(model) ? [1] : [1, 4]) {
    begin(beams === 1 ? 'greedy' : `${beams} beams`);
    await verbalizer.decode(examples.slice(0, 256), { ...DEFAULTS, beams, maxNewTokens: 3 });
  }
}

function describe({
  model,
  card,
  precision,
  program,
  kernels,
  heldBytes,
  workingBytes,
  seconds,
}: Row): string {
  const megabytes = [heldBytes, workingBytes].map((bytes) => (bytes / 1e6).toFixed(1));
  return line(model, card, precision, program, kernels, ...megabytes, seconds.toFixed(1));
}

const line = (...cells: (string | number)[]): string =>
  cells
    .map((cell, at) => (at < 4 ? String(cell).padEnd([21, 5, 5, 10][at]!) : String(cell).padStart(10)))
    .join(' ');

await new Command('npm run check:cuda --')
  .description(
    'Compiles the training and decoding programs for NVIDIA cards, with the real CUDA plugin and no card.',
  )
  .argument('[models...]', 'as in a sweep, with VQuAnDa for data; a tiny one of each family unless named')
  .addOption(new Option('--cards <cards...>').choices(CARD_NAMES).default(CARD_NAMES))
  .addOption(
    new Option('--precisions <precisions...>', 'fp32 unless named; for tiny models, they take turns').choices(
      ['fp32', 'tf32', 'bf16'],
    ),
  )
  .addOption(new Option('--masking <masking>').choices(['answer', 'none']).default('answer'))
  .option('--quick', 'one card for most families, in turn, and beams for two')
  .option('--json', 'print JSON')
  .action(async (named: string[], { cards, precisions, masking, quick, json }: Options) => {
    const backendFor = await absentCards(console.error);
    const show = json ? console.error : console.log;
    const rows: Row[] = [];
    show(line('model', 'card', '', 'for', 'kernels', 'held MB', 'more MB', 'seconds'));
    for (const [turn, model] of (named.length > 0
      ? named
      : Object.keys({ ...TINY, ...FROZEN }).filter((name) => !quick || !NOT_QUICK.includes(name))
    ).entries()) {
      for (const [place, card] of cards.entries()) {
        if (quick && place !== (turn + 1) % cards.length) continue;
        const inTurn = model in TINY ? (['fp32', 'tf32', 'bf16'] as const)[(turn + place) % 3]! : 'fp32';
        for (const precision of precisions ?? [inTurn]) {
          let program = '';
          const backend = backendFor(card, (compiled) =>
            show(describe(rows[rows.push({ model, card, precision, program, ...compiled }) - 1]!)),
          );
          await run(model, backend, { masking, precision, quick }, (name) => (program = name)).catch(
            (error: unknown) => {
              console.error(`error: ${model} fails for the ${card} in ${precision}: ${messageOf(error)}`);
              process.exitCode = 1;
            },
          );
        }
      }
    }
    if (json) console.log(JSON.stringify({ programs: rows }, null, 2));
  })
  .parseAsync();
