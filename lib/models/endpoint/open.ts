import { hostname } from 'node:os';
import type { Answer } from '../../domain/endpoint.ts';
import type { ModelInput, ModelOutput } from '../../domain/example.ts';
import { UnavailableError } from '../../platform/errors.ts';
import type { OpenOptions, Verbalizer } from '../family.ts';
import { messagesFor } from '../prompts/messages.ts';
import { fromPlainText } from '../prompts/plain-text.ts';
import { promptingOf, savePrompting } from '../prompts/stored.ts';
import { Asker } from './ask.ts';
import { Chat } from './chat.ts';
import { readEndpoints } from './config.ts';
import type { RemoteOptions } from './remote.ts';

/** For `verbalize`, whose answers belong to no result. */
const WITHOUT_ATTEMPT: RemoteOptions = {
  answers: { findAnswers: () => Promise.resolve([]), storeAnswer: () => Promise.resolve() },
  interruption: new AbortController().signal,
  retrySeconds: 1,
  onWait: () => undefined,
  onBeat: () => undefined,
};

/** Some servers leave a model's reasoning before its sentence. */
const REASONING = /^\s*<think>.*?(<\/think>|$)/s;

export function outputOf(input: ModelInput, answer: Answer): ModelOutput {
  const text = answer.text.replace(REASONING, '').trimStart();
  const template = fromPlainText(input, text);
  return {
    template,
    // What was cut after the end of its line is no part of the output.
    stopReason: answer.cut && !/[\n\r]/.test(text) ? 'length' : 'end',
    empty: template.length === 0 && !answer.refused,
    refused: answer.refused,
    answer,
  };
}

export async function openEndpoint(options: OpenOptions): Promise<Verbalizer> {
  const { model, revision, remote = WITHOUT_ATTEMPT } = options;
  const endpoint = (await readEndpoints()).find((one) => one.model === model && one.revision === revision);
  if (!endpoint) throw new UnavailableError(`${model} no longer stands for ${revision} on ${hostname()}`);
  const chat = new Chat(endpoint);
  const asker = new Asker(chat, remote);
  const prompting = await promptingOf(options);
  return {
    backend: null,
    startTraining: () => null,
    promptFor: (input) => ({ messages: messagesFor(prompting, input) }),
    async decode(inputs, { maxNewTokens }, onProgress) {
      const requests = inputs.map((input) =>
        chat.requestFor((input.cased ?? input).question, messagesFor(prompting, input), maxNewTokens),
      );
      const answers = await asker.askAll(requests, onProgress);
      return inputs.map((input, at) => outputOf(input, answers[at]!));
    },
    canWrite: () => true,
    save: (folder) => savePrompting(folder, prompting),
  };
}
