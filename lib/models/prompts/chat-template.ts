// A chat template is rendered once, round stand-ins for the messages, so that no row's text can steer it.
import { readFile } from 'node:fs/promises';
import { Template } from '@huggingface/jinja';
import { InvalidInputError, messageOf } from '../../platform/errors.ts';
import type { ModelFiles } from '../checkpoints/files.ts';
import { readJson } from '../checkpoints/json-file.ts';

export interface ChatTemplate {
  model: string;
  source: string;
  /** Such as `bos_token`, which a template may name. */
  specialTokens: Record<string, string>;
}

/** Some templates tell the model today's date. They get the day that Llama's fall back on, 26 July 2024. */
const FIXED_DAY: Record<string, string> = {
  Y: '2024',
  y: '24',
  m: '07',
  b: 'Jul',
  B: 'July',
  d: '26',
  a: 'Fri',
  A: 'Friday',
  H: '00',
  M: '00',
  S: '00',
  '%': '%',
};

const fixedDate = (format: string): string =>
  format.replace(/%-?(.)/g, (code, letter: string) => FIXED_DAY[letter] ?? code);

/** Of Unicode's private use, which no template holds. */
const STAND_IN = /\uE000\d+\uE001/;
const standIn = (at: number): string => `\uE000${at}\uE001`;

function specialTokensIn(config: Record<string, unknown>): Record<string, string> {
  const named = Object.entries(config).flatMap(([name, token]) => {
    const spelt = typeof token === 'string' ? token : (token as { content?: unknown } | null)?.content;
    return name.endsWith('_token') && typeof spelt === 'string' ? [[name, spelt] as const] : [];
  });
  return Object.fromEntries(named);
}

/** Null for a model that has none. */
export async function readChatTemplate(files: ModelFiles): Promise<ChatTemplate | null> {
  const configPath = await files.fetch('tokenizer_config.json');
  const config = configPath ? await readJson(configPath) : {};
  const ownFile = await files.fetch('chat_template.jinja');
  // Python reads a file's line ends as "\n".
  const given = ownFile ? (await readFile(ownFile, 'utf8')).replace(/\r\n?/g, '\n') : config.chat_template;
  if (given === undefined || given === null) return null;
  const source = Array.isArray(given)
    ? (given as ({ name?: unknown; template?: unknown } | null)[]).find((one) => one?.name === 'default')
        ?.template
    : given;
  if (typeof source !== 'string')
    throw new InvalidInputError(`the tokenizer_config.json of ${files.name} has no default chat template`);
  return { model: files.name, source, specialTokens: specialTokensIn(config) };
}

/** The text round so many messages, of the user and the assistant in turn. After the user's, the reply is opened. */
export function frameOf({ model, source, specialTokens }: ChatTemplate, count: number): string[] {
  const messages = Array.from({ length: count }, (_, at) => ({
    role: at % 2 === 0 ? 'user' : 'assistant',
    content: standIn(at),
  }));
  const unusable = (why: string): Error =>
    new InvalidInputError(`the chat template of ${model} cannot be used: ${why}`);
  let text: string;
  try {
    // The library does not let its own function be replaced.
    text = new Template(source.replace(/\bstrftime_now\b/g, 'fixed_date')).render({
      ...specialTokens,
      messages,
      tools: null,
      documents: null,
      add_generation_prompt: count % 2 === 1,
      // An output is one line, which leaves no room for thinking aloud.
      enable_thinking: false,
      fixed_date: fixedDate,
    });
  } catch (error) {
    throw unusable(messageOf(error));
  }
  const written = text.match(new RegExp(STAND_IN, 'g')) ?? [];
  if (written.join('') !== messages.map(({ content }) => content).join(''))
    throw unusable('it does not write each message once, as it is and in its order');
  return text.split(STAND_IN);
}
