import { ApiError, isTransient } from '../../lib/client/index.ts';
import { InvalidInputError, UnavailableError } from '../../lib/platform/errors.ts';

export const EXIT = {
  failed: 1,
  refused: 2,
  unreachable: 3,
  differs: { score: 4, decode: 5, train: 6 },
  unverified: 7,
  interrupted: 130,
} as const;

export const EXIT_HELP = `
Exit codes:
  0    done
  1    the sweep failed or was cancelled, or something else went wrong
  2    the command or its input was refused
  3    the server, the database or a download is out of reach
  4-7  verify found a difference, or could not finish
  130  interrupted`;

export const VERIFY_EXIT_HELP = `
Exit codes, by the first stage that differs:
  0  all that was checked is equal
  4  scoring the stored outputs gives something else
  5  decoding does
  6  training does
  7  nothing differs, but a stage could not be finished`;

export function exitCodeFor(error: unknown): number {
  if (isTransient(error) || error instanceof UnavailableError) return EXIT.unreachable;
  const refused = error instanceof InvalidInputError || (error instanceof ApiError && error.status < 500);
  return refused ? EXIT.refused : EXIT.failed;
}

/** The first Ctrl-C or SIGTERM aborts, so that the command can end in order. A later one ends the process. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  let firstAt = 0;
  const interrupt = (): void => {
    firstAt ||= Date.now();
    // npm passes on a Ctrl-C that the terminal has sent to us as well.
    if (Date.now() - firstAt > 1000) process.exit(EXIT.interrupted);
    controller.abort();
  };
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  return controller.signal;
}
