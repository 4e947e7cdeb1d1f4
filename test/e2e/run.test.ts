import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { Client } from '../../lib/client/index.ts';
import { score } from '../../lib/metrics/index.ts';
import { startCommand } from '../cli/command.ts';
import { ENGINE, modelFixture } from '../support/models.ts';
import { hasPython, pythonPath } from '../support/python.ts';
import { hasServers, startPostgres, startRedis } from '../support/servers.ts';

const SWEEP = `
name: tiny
base:
  model: ${JSON.stringify(modelFixture('tiny-t5'))}
  dataset: sample
  trainFraction: 0.25
  batchSize: 8
  epochs: 6
  learningRate: 0.01
  maxNewTokens: 30
  testLimit: 10
grid:
  masking: [answer, none]
`;

const CARD_INPUT = { question: 'What is the capital of Ghana?', answer: 'Accra' };

const scoresByStack = new Map<string, unknown>();

describe.each(['embedded', 'servers'])('on the %s stack', (stack) => {
  const home = mkdtempSync(join(tmpdir(), 'verbalab-e2e-'));
  const env = {
    VERBALAB_HOME: home,
    VERBALAB_MODEL_ROOTS: modelFixture(),
    DATABASE_URL: '',
    REDIS_URL: '',
    VERBALAB_ARTIFACTS: '',
  };
  const commands: ReturnType<typeof startCommand>[] = [];
  const servers: { stop(): Promise<void> }[] = [];
  const start = (...args: string[]) => commands[commands.push(startCommand(args, env, home)) - 1]!;
  const readCard = () => readFileSync(join(home, 'model', 'README.md'), 'utf8');
  let masked: any;
  let cardSentence: string;
  const runs = stack === 'embedded' || hasServers;

  beforeAll(async () => {
    writeFileSync(join(home, 'sweep.yaml'), SWEEP);
    if (stack === 'embedded' || !runs) return;
    const [postgres, redis] = await Promise.all([startPostgres(), startRedis()]);
    servers.push(postgres, redis);
    Object.assign(env, { DATABASE_URL: await postgres.createDatabase(), REDIS_URL: redis.url });
  });

  afterAll(async () => {
    for (const command of commands) command.ctrlC();
    await Promise.all(commands.map(({ ended }) => ended));
    await Promise.all(servers.map((server) => server.stop()));
    rmSync(home, { recursive: true, force: true });
  });

  // The time limit leaves room for a first run, which sets up the engine.
  it.runIf(runs)('a sweep outlasts Ctrl-C and gives its table', { timeout: 600_000 }, async () => {
    const first = start('run', 'sweep.yaml');
    const [, id] = await first.says(/Submitted (\w+)/);
    await first.says(/masking=answer: succeeded/, 480);
    first.ctrlC();
    expect(await first.ended).toMatchObject({
      code: 130,
      stdout: '',
      stderr: expect.stringContaining('are kept'),
    });

    const second = await start('run', 'sweep.yaml', '--json').ended;
    expect([second.code, second.stderr]).toEqual([0, expect.stringContaining(`Continuing ${id}`)]);
    const { experiments, tables } = JSON.parse(second.stdout);
    const unmasked = experiments[1];
    masked = experiments[0];
    expect(masked.attempts).toEqual([
      expect.objectContaining({ engine: expect.stringMatching(`^${ENGINE} .*\\d`) }),
    ]);
    expect(masked.provenance.engine).toBe(masked.attempts[0].engine);
    const cells = tables[0].parts.flatMap(({ rows }) => rows.flatMap((row) => row.cells));
    const gain = cells.find(({ kind }) => kind === 'gain');
    expect(gain.value).toBeCloseTo(masked.scores.bleu.score - unmasked.scores.bleu.score, 9);
    expect(gain.test).not.toBeNull();
    scoresByStack.set(stack, [masked.scores, unmasked.scores]);
  });

  // The API's own tests cover the rest on real servers.
  if (stack !== 'embedded') return;

  it('up then serves its curves, its predictions and its model', async () => {
    const up = start('up', '--port', '0');
    const [url] = await up.says(/(?<=is at )\S+/);
    const client = new Client({ url });
    const { loss } = await client.getCurves(masked.id);
    expect(loss.at(-1)!.loss).toBeLessThan(loss[0]!.loss! - 0.5);
    const { items } = await client.listPredictions(masked.id);
    const examples = items.map(({ hypothesis, references }) => ({ hypothesis, references }));
    expect(score({ metric: 'chrf', options: { wordOrder: 2 }, examples })).toMatchObject(masked.scores.chrf);

    // The test rows alone, since an output may depend in its last bits on its batch.
    const inputs = items.map(({ question, answer }) => ({ question, answer }));
    const [{ outputs }, exported] = await Promise.all([
      client.verbalize(masked.id, { inputs }),
      start('export', masked.id, 'model', '--server', url).ended,
    ]);
    cardSentence = (await client.verbalize(masked.id, { inputs: [CARD_INPUT] })).outputs[0]!.text;
    expect(outputs.map(({ text }) => text)).toEqual(items.map(({ hypothesis }) => hypothesis));
    expect(exported.code).toBe(0);
    expect(readdirSync(join(home, 'model'))).toEqual(
      expect.arrayContaining(['config.json', 'model.safetensors', 'tokenizer.json']),
    );
    expect(readCard()).toContain(`| chrf | ${masked.scores.chrf.score.toFixed(2)} |`);
    up.ctrlC();
    expect((await up.ended).code).toBe(0);
  });

  it.runIf(hasPython)("the model card's code writes the same sentence with transformers", () => {
    const [, code] = /```python\n(.*?)```/s.exec(readCard())!;
    const printed = execFileSync(pythonPath(), ['-c', code!], { cwd: join(home, 'model'), stdio: 'pipe' });
    expect(printed.toString()).toBe(`${cardSentence}\n`);
  });
});

it.runIf(hasServers)('both stacks give the same scores', () => {
  expect(scoresByStack.size).toBe(2);
  expect(scoresByStack.get('servers')).toEqual(scoresByStack.get('embedded'));
});
