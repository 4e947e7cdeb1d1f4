// A contestant: answers each line of JSON on standard input with one on standard output.
import { createInterface } from 'node:readline';
import {
  decoding,
  fineTuning,
  longRun,
  overhead,
  peakDeviceBytes,
  pipeline,
  profile,
  training,
} from './engine.ts';
import { products } from './products.ts';
import { scorer } from './scorers.ts';
import { scoring } from './scoring.ts';

const CONTESTANTS = {
  training,
  products,
  profile,
  longRun,
  overhead,
  fineTuning,
  decoding,
  pipeline,
  scoring,
  scorer,
};

export type ContestantName = keyof typeof CONTESTANTS;

const [name, settings] = process.argv.slice(2) as [ContestantName, string];
const run = await CONTESTANTS[name](JSON.parse(settings) as never);
for await (const line of createInterface(process.stdin)) {
  const request = JSON.parse(line) as never;
  const started = performance.now();
  const result: unknown = await run(request);
  const seconds = (performance.now() - started) / 1000;
  const peaks = { peakBytes: process.resourceUsage().maxRSS * 1024, peakDeviceBytes: peakDeviceBytes() };
  console.log(JSON.stringify({ seconds, ...peaks, result }));
}
