// An exported model, on the text rules and the searches that its experiment had. Nothing here needs Node.
import { sentenceCodec } from '../models/pretrained/sentence-codec.ts';
import { beamSteps } from '../models/seq2seq/beam.ts';
import { greedySteps } from '../models/seq2seq/greedy.ts';
import { runAwaiting } from '../models/seq2seq/search.ts';
import { InvalidInputError, messageOf } from '../platform/errors.ts';
import { type Description, DESCRIPTION_FILE, DESCRIPTION_VERSIONS } from './description.ts';
import { type Library, loadModel } from './library.ts';
import { startStepper } from './stepper.ts';

export interface VerbalizerInput {
  question: string;
  answer: string;
  /** For a model trained with `masking: answer+entity`. */
  subject?: string;
}

export interface VerbalizerOutput {
  text: string;
  /** The model's own output, with its placeholders. */
  template: string;
  /** `length`: it was cut short at the cap on its tokens. */
  stopReason: 'end' | 'length';
  /** It lacks text that the model's vocabulary cannot write. */
  damaged: boolean;
}

export interface Verbalizer {
  verbalize(input: VerbalizerInput): Promise<VerbalizerOutput>;
  /** Frees the model's memory. */
  dispose(): Promise<void>;
}

export interface VerbalizerOptions {
  /** In a browser, the address of a copy of `onnxruntime-web/dist/`. Without it the library asks a public CDN. */
  wasmFolder?: string | URL;
}

export interface Folder {
  /** As the library takes it. */
  path: string;
  readText(name: string): Promise<string>;
}

let lastTurn: Promise<unknown> = Promise.resolve();

/** The WebAssembly runtime takes one call at a time, of all models together. */
function inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
  const result = lastTurn.then(work);
  lastTurn = result.catch(() => undefined);
  return result;
}

async function readJson(folder: Folder, name: string): Promise<object> {
  try {
    return JSON.parse(await folder.readText(name)) as object;
  } catch (error) {
    throw new InvalidInputError(
      `cannot read ${name} in ${folder.path}; give a folder that \`verbalab export --format onnx\` wrote. ` +
        messageOf(error),
      { cause: error },
    );
  }
}

function checkInput(input: Partial<VerbalizerInput> | undefined): void {
  for (const field of ['question', 'answer', 'subject'] as const) {
    const value = input?.[field];
    if (field === 'subject' && value === undefined) continue;
    if (typeof value !== 'string' || value.trim() === '')
      throw new InvalidInputError(`verbalize takes {question, answer}, and the ${field} must be some text`);
  }
}

export async function openVerbalizer(library: Library, folder: Folder): Promise<Verbalizer> {
  const description = (await readJson(folder, DESCRIPTION_FILE)) as Description;
  const { formatVersion, tokens, beams, maxNewTokens, maxLength } = description;
  if (!Object.values(DESCRIPTION_VERSIONS).includes(formatVersion))
    throw new InvalidInputError(`${folder.path} is in format ${formatVersion}; upgrade verbalab to read it`);
  const codec = sentenceCodec(await readJson(folder, 'tokenizer.json'), { ...description, ...tokens });
  const model = await inTurn(() => loadModel(library, folder.path));
  const search = beams > 1 ? beamSteps : greedySteps;
  const settings = { tokens, beams, maxNewTokens: Math.min(maxNewTokens, maxLength ?? Infinity) };
  return {
    async verbalize(input) {
      checkInput(input);
      const asked = { question: input.question, answer: input.answer, subject: input.subject };
      const [generated] = await inTurn(async () => {
        const stepper = await startStepper(library, model, description, codec.encode(asked));
        return runAwaiting(search(stepper, 1, settings));
      });
      return { ...codec.decode(asked, generated!.ids), stopReason: generated!.stopReason };
    },
    async dispose() {
      await inTurn(() => model.dispose());
    },
  };
}
