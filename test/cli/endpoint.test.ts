import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { useStore } from '../support/cluster.ts';
import { writeRecitingModel } from '../support/gguf.ts';
import { findProgram, freePort, startServer } from '../support/servers.ts';
import { startCommand } from './command.ts';

const LLAMA = findProgram('llama-server');
const KEY = 'llama-key-0123456789';
const store = useStore();

async function startLlama() {
  const [folder, port] = [mkdtempSync(join(tmpdir(), 'verbalab-llama-')), await freePort()];
  await writeRecitingModel(join(folder, 'reciter.gguf'), ['it', ' is', ' [answer]', '.']);
  const flags = `--model reciter.gguf --alias reciter --host 127.0.0.1 --port ${port} --threads 1 --api-key ${KEY}`;
  const server = await startServer({
    command: [LLAMA!, ...flags.split(' ')],
    folder,
    crashSignal: 'SIGKILL',
    answers: () =>
      fetch(`http://127.0.0.1:${port}/health`).then(
        ({ ok }) => ok,
        () => false,
      ),
  });
  onTestFinished(server.stop);
  return `http://127.0.0.1:${port}/v1`;
}

test.runIf(LLAMA)(
  "`run` puts llama.cpp's server in a table, beside a worker that lacks it, and `verify` checks it",
  async () => {
    const [url, lab] = await Promise.all([startLlama(), store.lab()]);
    await lab.startWorker();
    writeFileSync(
      join(lab.home, 'endpoints.yaml'),
      `llama:\n  url: ${url}\n  model: any\n  keyVariable: LLAMA_PASS\n`,
    );
    const file = {
      base: { dataset: 'sample', testLimit: 5 },
      grid: { model: ['copy', 'endpoint:llama'] },
      include: [{ model: 'endpoint:llama', maxNewTokens: 2 }],
    };
    writeFileSync(join(lab.home, 'sweep.json'), JSON.stringify(file));
    const env = { ...lab.env, VERBALAB_ENDPOINTS: 'endpoints.yaml', LLAMA_PASS: KEY, no_proxy: '127.0.0.1' };
    const verbalab = (...args: string[]) => startCommand(args, env, lab.home).ended;

    expect((await verbalab('run', 'sweep.json', '--dry-run')).stdout).toContain('10 requests');
    expect(await verbalab('run', 'sweep.json')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('llama'),
    });
    const { id: sweepId } = await lab.db.sweep.findFirstOrThrow();
    const [, whole, cut] = await lab.results(sweepId);
    expect(whole!.predictions[0]).toMatchObject({ hypothesis: 'it is mali.', stopReason: 'end' });
    expect(whole!.result.endpoint).toMatchObject({ models: ['reciter'], requests: 5, completionTokens: 25 });
    expect(whole!.result.endpoint.promptTokens).toBeGreaterThan(500);
    expect(cut!.predictions[0]).toMatchObject({ hypothesis: 'it is', stopReason: 'length' });

    const { id } = await lab.db.experiment.findFirstOrThrow({ where: { evaluationId: cut!.id } });
    expect(await verbalab('verify', id)).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/score: equal.*decode: skipped.*an endpoint wrote them/s),
    });
  },
);
