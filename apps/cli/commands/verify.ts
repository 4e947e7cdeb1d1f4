import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Command } from 'commander';
import { ENGINE_HELP } from '../../../lib/engine/runtime/engines.ts';
import { clientCommand, withClient, type ServerOptions } from '../connection.ts';
import { openDisplay } from '../display.ts';
import { EXIT, interruption, VERIFY_EXIT_HELP } from '../exit.ts';
import { printEither } from '../output.ts';
import { Role } from '../processes.ts';
import { describeVerification, type Verification } from '../verify/describe.ts';

const WORKER_FLAGS = ['engine', 'threads', 'gpus'] as const;

interface VerifyOptions extends ServerOptions, Partial<Record<(typeof WORKER_FLAGS)[number], string>> {
  decode: boolean;
  train?: boolean;
}

/** Null where it was interrupted. */
async function verifyHere(id: string, options: VerifyOptions): Promise<Verification | null> {
  const interrupted = once(interruption(), 'abort').then(() => null);
  const flags = WORKER_FLAGS.flatMap((name) =>
    options[name] === undefined ? [] : `--${name}=${options[name]}`,
  );
  const replayer = new Role('replayer', flags);
  // No other command needs the datasets, the metrics and the models.
  const { verify } = await import('../verify/verify.ts');
  const scratch = await mkdtemp(join(tmpdir(), 'verbalab-verify-'));
  const display = openDisplay();
  const asked = { decode: options.decode, train: options.train ?? false };
  try {
    await replayer.ready;
    return await withClient(options, (client) =>
      Promise.race([verify(id, asked, { client, replayer, scratch, display }), interrupted]),
    );
  } finally {
    display.close();
    await replayer.stop();
    await rm(scratch, { recursive: true, force: true, maxRetries: 5 });
  }
}

export function registerVerify(program: Command): void {
  clientCommand(
    program,
    'verify <experiment>',
    'score and decode an experiment again on this machine, and say what differs',
    'verify EXPERIMENT',
    'verify EXPERIMENT --train --threads 2',
  )
    .option('--train', 'also train again, which takes as long as it did')
    .option('--no-decode', 'do not decode with the stored weights')
    .option('--engine <name>', ENGINE_HELP)
    .option('--threads <number>', 'of the CPU (default: all)')
    .option('--gpus <which>', 'auto, none, or the number of a card (default: auto)')
    .addHelpText('after', VERIFY_EXIT_HELP)
    .action(async (id: string, options: VerifyOptions) => {
      const verification = await verifyHere(id, options);
      // A download may still be under way.
      if (!verification) process.exit(EXIT.interrupted);
      printEither(options, verification, describeVerification);
      process.exitCode = verification.exitCode;
    });
}
