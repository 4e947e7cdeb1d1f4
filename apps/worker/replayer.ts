/** The worker of `verbalab verify`: it has no store, and takes its orders from the command that started it. */
import { fileURLToPath } from 'node:url';
import { messageOf } from '../../lib/platform/errors.ts';
import { openChannel } from '../../lib/protocol/trainer/channel.ts';
import type { ReplayerCalls, VerifierCalls } from '../../lib/protocol/trainer/replay.ts';
import { findSlots, type Slot } from './devices.ts';
import { replay } from './replay.ts';
import { readSettings } from './settings.ts';

const REFUSED = 2;

// The command hears Ctrl-C too. A trainer ends with its worker.
process.on('SIGINT', () => undefined).on('disconnect', () => process.exit(0));

try {
  const trainerScript = fileURLToPath(new URL('../trainer/main.js', import.meta.url));
  const settings = readSettings(process.argv.slice(2), trainerScript);
  let slots: Promise<Slot[]> | undefined;
  const calls: ReplayerCalls = {
    async replay(order) {
      const [slot] = await (slots ??= findSlots(settings));
      return replay(order, { settings, slot: slot!, verifier });
    },
  };
  const verifier = openChannel<VerifierCalls>(process, calls).remote;
  process.send!({ ready: true }, () => undefined);
} catch (error) {
  console.error(`error: ${messageOf(error)}`);
  process.exit(REFUSED);
}
