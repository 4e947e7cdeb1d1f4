// A rule for oxlint: a folder imports only the folders above it, and apps never import each other.
import { dirname, relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

const LAYERS = [
  'platform',
  'metrics',
  'engine',
  'domain',
  'datasets',
  'models',
  'verbalizer',
  'evaluation',
  'planning',
  'reports',
  'protocol',
  'client',
  'store',
];

const root = fileURLToPath(new URL('..', import.meta.url));

/** Why one file may not import another, both as paths from the root; null where it may. */
function objection(from, to) {
  const [[area, folder, part], [toArea, toFolder]] = [from.split('/'), to.split('/')];
  const same = area === toArea && folder === toFolder;
  if (/^lib\/engine\/(xla|tensorflow)\//.test(to) && !same) return 'only lib/engine names an engine';
  const family =
    to.startsWith('lib/models/families/') && !(same && ['families', 'scorers', 'registry.ts'].includes(part));
  if (family && ['lib', 'apps'].includes(area)) return 'only the registry names a family';
  if (same || !['lib', 'apps'].includes(area)) return null;
  if (toArea !== 'lib') return `${area}/${folder} may import only from lib`;
  if (area === 'apps') return null;
  const stranger = [folder, toFolder].find((name) => !LAYERS.includes(name));
  if (stranger) return `lib/${stranger} has no place in scripts/layers.mjs`;
  if (folder === 'store' && toFolder === 'client') return 'the store serves the client, and does not use it';
  return LAYERS.indexOf(toFolder) < LAYERS.indexOf(folder) ? null : `lib/${toFolder} is below lib/${folder}`;
}

const fromRoot = (path) => relative(root, path).replaceAll(sep, '/');

function create(context) {
  const { filename } = context;
  const check = ({ source }) => {
    if (!source?.value?.startsWith('.')) return;
    const message = objection(fromRoot(filename), fromRoot(resolve(dirname(filename), source.value)));
    if (message) context.report({ node: source, message });
  };
  return {
    ImportDeclaration: check,
    ImportExpression: check,
    ExportNamedDeclaration: check,
    ExportAllDeclaration: check,
  };
}

export default { meta: { name: 'layers' }, rules: { direction: { create } } };
