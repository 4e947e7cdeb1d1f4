#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { codeOf, messageOf } from '../../lib/platform/errors.ts';
import { CODE_VERSION } from '../../lib/platform/version.ts';
import { registerArchive, registerWorkers } from './commands/cluster.ts';
import { registerDatasets } from './commands/datasets.ts';
import { registerDemo } from './commands/demo.ts';
import { registerDoctor } from './commands/doctor.ts';
import { registerLogs } from './commands/logs.ts';
import { registerModels } from './commands/models.ts';
import { registerPredictions } from './commands/predictions.ts';
import { registerRatings } from './commands/ratings.ts';
import { registerRun } from './commands/run.ts';
import { registerScore } from './commands/score.ts';
import { registerServe } from './commands/serve.ts';
import { registerSweeps } from './commands/sweeps.ts';
import { registerTables } from './commands/tables.ts';
import { registerToken } from './commands/token.ts';
import { registerVerify } from './commands/verify.ts';
import { EXIT, EXIT_HELP, exitCodeFor } from './exit.ts';
import { withoutFarGuess } from './guesses.ts';
import { note, withExamples } from './output.ts';
import { StartError } from './processes.ts';

const GROUPS = {
  'Sweeps:': [registerRun, registerDemo, registerSweeps, registerLogs],
  'Results:': [registerTables, registerPredictions, registerRatings, registerModels, registerVerify],
  'Data:': [registerDatasets, registerScore],
  'Servers:': [registerServe, registerWorkers, registerToken, registerArchive, registerDoctor],
};

function createProgram(): Command {
  const program = new Command('verbalab')
    .description("Runs sweeps of answer verbalization experiments: one sweep file in, a paper's tables out.")
    .version(CODE_VERSION)
    .showHelpAfterError('(--help shows the usage)')
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .configureOutput({ outputError: (message, write) => write(withoutFarGuess(message)) })
    .exitOverride();
  for (const [heading, registers] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const register of registers) register(program);
  }
  withExamples(program, 'demo', 'run sweep.yaml', 'table SWEEP masking --format tex', 'up');
  return program.addHelpText('after', EXIT_HELP);
}

// A reader such as `head` may leave early.
process.stdout.on('error', (error) => {
  if (codeOf(error) !== 'EPIPE') throw error;
});

try {
  await createProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : EXIT.refused;
  else if (error instanceof StartError) process.exitCode = error.exitCode || EXIT.failed;
  else {
    note(`error: ${messageOf(error)}`);
    process.exitCode = exitCodeFor(error);
  }
}
