// An export must write what the experiment's own model writes.
import type { Client } from '../../../lib/client/index.ts';
import type { Spec } from '../../../lib/domain/spec.ts';
import { counted } from '../../../lib/platform/numbers.ts';
import { type Sentence, verbalizeRequestSchema } from '../../../lib/protocol/models.ts';
import type { Verbalizer, VerbalizerInput } from '../../../lib/verbalizer/verbalizer.ts';
import { withWorker, type WorkerOptions } from '../local-worker.ts';

const TEST_ROWS = 20;

/** What a test set may lack: a subject, a list, and letters that the vocabulary does not have. */
const AWKWARD: VerbalizerInput[] = [
  { question: 'Who founded Škoda Auto?', answer: 'Václav Laurin, Václav Klement', subject: 'Škoda Auto' },
  { question: 'What is 東京 in [English]?', answer: 'Tokyo' },
];

/** Coarser arithmetic than the export's may tip a close choice. */
const SHARE_THAT_MAY_DIFFER: Record<Spec['precision'], number> = { fp32: 0, tf32: 0.2, bf16: 0.2 };

export type Sample = { input: VerbalizerInput; ours: Sentence }[];

export interface Check {
  compared: number;
  equal: number;
  beams: number;
  precision: Spec['precision'];
}

export async function sampleOutputs(client: Client, id: string, options: WorkerOptions): Promise<Sample> {
  const { items } = await client.listPredictions(id, { limit: TEST_ROWS });
  const inputs = [...items.map(({ question, answer }) => ({ question, answer })), ...AWKWARD].filter(
    (input) => verbalizeRequestSchema.safeParse({ inputs: [input] }).success,
  );
  const { outputs } = await withWorker(client, options, () => client.verbalize(id, { inputs }));
  return inputs.map((input, at) => ({ input, ours: outputs[at]! }));
}

const spelt = ({ text, template, stopReason, damaged = false }: Sentence): string =>
  JSON.stringify({ text, template, stopReason, damaged });

export async function compareOutputs(
  verbalizer: Pick<Verbalizer, 'verbalize'>,
  sample: Sample,
  { beams, precision }: Pick<Spec, 'beams' | 'precision'>,
): Promise<Check> {
  const differences: string[] = [];
  for (const { input, ours } of sample) {
    const [expected, found] = [spelt(ours), spelt(await verbalizer.verbalize(input))];
    if (found !== expected)
      differences.push(`${JSON.stringify(input)}:\n  ours  ${expected}\n  ONNX  ${found}`);
  }
  if (differences.length > SHARE_THAT_MAY_DIFFER[precision] * sample.length)
    throw new Error(
      `nothing was written, since the ONNX model differs from ours on ${differences.length} of ` +
        `${counted(sample.length, 'question')}. The first is ${differences[0]}`,
    );
  return { compared: sample.length, equal: sample.length - differences.length, beams, precision };
}

export function describeCheck({ compared, equal, beams, precision }: Check): string {
  return (
    `On @huggingface/transformers, with ${counted(beams, 'beam')}, it gave the same sentence and template as ` +
    `\`verbalab verbalize\` for ${equal} of ${counted(compared, 'question')}: the first test rows, and ` +
    `${AWKWARD.length} with rare letters.` +
    (equal < compared ? ` The experiment computes in ${precision}, and the export in fp32.` : '')
  );
}
