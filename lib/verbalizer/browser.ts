// `verbalab/verbalizer` in a page or a web worker.
import { importLibrary } from './library.ts';
import { type Folder, openVerbalizer, type Verbalizer, type VerbalizerOptions } from './verbalizer.ts';

declare const location: { href: string };

const RUNTIME = 'ort-wasm-simd-threaded.asyncify';

const addressOf = (folder: string | URL): URL => new URL(String(folder).replace(/\/?$/, '/'), location.href);

function webFolder(address: URL): Folder {
  return {
    // Without its scheme, since the library takes a path or a name on the hub, and no URL.
    path: `//${address.host}${address.pathname}`,
    async readText(name) {
      const response = await fetch(new URL(name, address));
      if (!response.ok) throw new Error(`The server answered ${response.status}`);
      return response.text();
    },
  };
}

export async function loadVerbalizer(
  folder: string | URL,
  { wasmFolder }: VerbalizerOptions = {},
): Promise<Verbalizer> {
  const library = await importLibrary();
  if (wasmFolder) {
    const file = (ending: string): string => new URL(`${RUNTIME}.${ending}`, addressOf(wasmFolder)).href;
    library.env.backends.onnx.wasm!.wasmPaths = { mjs: file('mjs'), wasm: file('wasm') };
  }
  return openVerbalizer(library, webFolder(addressOf(folder)));
}
