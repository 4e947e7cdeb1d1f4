// The real trainer around a system that follows a script. Give a cell `model: copy` and some epochs.
//
// SCRIPT holds JSON: { "<seed>" or "*": script }, where a script may have
//   stepsPerEpoch (5), stepMilliseconds (0)   each step blocks the process for that long
//   at: { "<step from 1>": action }           a number of milliseconds to block, "nan", "throw", "exit", "heap",
//                                             "freeze" or "kill worker"
//   atBeams: { "<beams>": action }            the same, in decoding
//   firstTryOnly                              a run that has resumed skips the actions
//   partsNeeded                               steps in fewer parts run out of memory
//   runsBehind                                a step's result comes only when it is waited for, as on a card
//   diskFull: "open" | "checkpoint" | "weights"   until there is a file "room" in VERBALAB_HOME
//   validation: [loss, ...]                   after each epoch
//   says                                      text that joins every output, and is printed
// Its key "brokenGpu" may name a card that no engine can use, and "brokenEngine" one that can use no card.
// Its key "scorer" has { open: action, "<text>": action }, for the model of any metric as it opens, and at outputs with
// that text. They hold until there is a file "mended" in VERBALAB_HOME, and may also be "wait", "invalid" or "nan".
// An output's score is its length.
// TRACE names a file that gets a JSON line for each thing that happens.
//
// The weights are a hash of all steps in their order, and every output ends in it. So a step that is
// skipped or repeated shows in the predictions. Only a question of more words than maxNewTokens is cut there.
import { createHash } from 'node:crypto';
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { serveWorker } from '../../dist/apps/trainer/serve-worker.js';
import { InvalidInputError, OutOfMemoryError } from '../../dist/lib/platform/errors.js';

const scripts = JSON.parse(process.env.SCRIPT ?? '{}');
const worker = Number(process.argv[2]);
const block = (milliseconds) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
const stepped = (weights, index) =>
  createHash('sha256').update(`${weights} ${index}`).digest('hex').slice(0, 12);

function act(action) {
  if (action === 'throw') throw new Error('the scripted step broke');
  if (action === 'exit') process.exit(7);
  if (action === 'heap') for (const hoard = []; ;) hoard.push(Array.from({ length: 1e5 }, Math.random));
  if (action === 'freeze') process.kill(process.pid, 'SIGSTOP');
  if (action === 'kill worker') process.kill(worker, 'SIGKILL');
  if (typeof action === 'number') block(action);
}

function traceEvent(event, details) {
  const line = JSON.stringify({ event, pid: process.pid, worker, ...details });
  if (process.env.TRACE) appendFileSync(process.env.TRACE, `${line}\n`);
}

async function open({ recipe: { seed }, weightsFolder }) {
  const script = { stepsPerEpoch: 5, stepMilliseconds: 0, ...scripts['*'], ...scripts[seed] };
  const trace = (event, details) => traceEvent(event, { seed, ...details });
  const read = (folder) => readFileSync(join(folder, 'weights'), 'utf8');
  let weights = weightsFolder ? read(weightsFolder) : `seed${seed}`;
  const needRoom = (kind) => {
    if (script.diskFull === kind && !existsSync(join(process.env.VERBALAB_HOME, 'room')))
      throw new Error('ENOSPC: no space left on device, write');
  };
  needRoom('open');
  const write = async (kind, folder) => {
    needRoom(kind);
    writeFileSync(join(folder, 'weights'), weights);
  };
  const gpu = process.env.CUDA_VISIBLE_DEVICES;
  trace('open', { gpu, stored: Boolean(weightsFolder), seesDatabase: 'DATABASE_URL' in process.env });
  if (script.says) console.log(script.says);

  let resumed = false;
  function step(index, parts) {
    trace('step', { step: index + 1 });
    const action = script.firstTryOnly && resumed ? undefined : script.at?.[index + 1];
    if (parts < script.partsNeeded) throw new OutOfMemoryError('the scripted device is full');
    act(action ?? script.stepMilliseconds);
    weights = stepped(weights, index);
    const result = { loss: action === 'nan' ? NaN : 1 / (index + 1), gradientNorm: 1, tokens: 100 };
    return { finished: !script.runsBehind, wait: () => (trace('waited', { step: index + 1 }), result) };
  }

  return {
    backend: gpu ? { device: `scripted ${gpu}`, engine: 'scripted 1' } : null,
    startTraining: () => ({
      stepsPerEpoch: script.stepsPerEpoch,
      step,
      programs: () => [],
      saveCheckpoint: (folder) => write('checkpoint', folder),
      loadCheckpoint: async (folder) => void ([weights, resumed] = [read(folder), true]),
      saveWeights: async (file) => writeFileSync(file, weights),
      loadWeights: async (file) => void (weights = readFileSync(file, 'utf8')),
    }),
    // By the weights, so that it holds after a resume too.
    meanLoss() {
      let replayed = `seed${seed}`;
      let steps = 0;
      while (replayed !== weights) replayed = stepped(replayed, steps++);
      return script.validation[steps / script.stepsPerEpoch - 1];
    },
    decode(inputs, { beams, maxNewTokens }) {
      trace('decode', { rows: inputs.length, beams });
      act(script.atBeams?.[beams]);
      const ending = ` ${script.says ?? ''} ${weights}`;
      return inputs.map(({ question, answerSlot }) => {
        const words = question.split(' ');
        return words.length > maxNewTokens
          ? { template: [words.slice(0, maxNewTokens).join(' ')], stopReason: 'length' }
          : { template: [`${question} `, ...answerSlot, ending], stopReason: 'end' };
      });
    },
    canWrite: () => true,
    save: (folder) => write('weights', folder),
  };
}

const isMended = () => existsSync(join(process.env.VERBALAB_HOME, 'mended'));

function actUntilMended(action) {
  if (isMended()) return undefined;
  if (action === 'invalid') throw new InvalidInputError('the scripted model does not suit');
  if (action === 'wait') while (!isMended()) block(20);
  act(action);
  return action;
}

const scorerOf = (metric) => ({
  async identify(settings) {
    const { SCORERS } = await import('../../dist/lib/models/scorers/registry.js');
    return SCORERS[metric].identify(settings);
  },
  async open({ signature }) {
    const { open: atOpen, ...atTexts } = scripts.scorer ?? {};
    traceEvent('open scorer', { metric });
    actUntilMended(atOpen);
    return {
      backend: { device: 'cpu', engine: 'scripted 1' },
      signature,
      score(examples, onProgress) {
        traceEvent('score', { metric, output: examples[0].hypothesis });
        block(250);
        onProgress(1);
        const text = Object.keys(atTexts).find((one) => examples[0].hypothesis.includes(one));
        const isNumber = actUntilMended(atTexts[text]) !== 'nan';
        return examples.map(({ hypothesis }) => [isNumber ? hypothesis.length : NaN, 0.5, 0.3, 0.2]);
      },
    };
  },
});

serveWorker({
  scorers: { bertScore: scorerOf('bertScore'), entailment: scorerOf('entailment') },
  familyFor: () => ({ open, identify: async () => ({ revision: 'found-by-the-worker' }) }),
  async checkGpu(engine) {
    if (scripts.brokenGpu === process.env.CUDA_VISIBLE_DEVICES || scripts.brokenEngine === engine)
      throw new Error('the scripted driver is too old');
  },
});
