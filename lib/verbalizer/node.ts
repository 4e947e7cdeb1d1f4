// `verbalab/verbalizer` in Node.
import { diskFolder } from './disk-folder.ts';
import { importLibrary } from './library.ts';
import { openVerbalizer, type Verbalizer, type VerbalizerOptions } from './verbalizer.ts';

export type { Verbalizer, VerbalizerInput, VerbalizerOptions, VerbalizerOutput } from './verbalizer.ts';

/** Loads a folder that `verbalab export --format onnx` wrote: a path in Node, and an address in a browser. */
export async function loadVerbalizer(
  folder: string | URL,
  _options?: VerbalizerOptions,
): Promise<Verbalizer> {
  return openVerbalizer(await importLibrary(), diskFolder(folder));
}
