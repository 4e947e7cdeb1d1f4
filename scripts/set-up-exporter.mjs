// Does now what the first `verbalab export --format onnx` would do. It needs a build.
import { installExporter, installRuntime } from '../dist/lib/verbalizer/exporter/set-up.js';

await installExporter(console.error);
await installRuntime(console.error);
