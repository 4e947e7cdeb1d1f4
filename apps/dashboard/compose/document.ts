// The form reads the draft's text and edits it in place, so that all else in it stays as its author wrote it.
import {
  CST,
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  type Node,
  Pair,
  parseDocument,
  type Tags,
  visit,
  YAMLMap,
} from 'yaml';
import { ALL_SETTING_NAMES, type AnySettingName, isAdded, specSchema } from '../../../lib/domain/spec.ts';
import { listOf } from '../../../lib/domain/sweep.ts';
import { parseYamlText } from '../../../lib/planning/yaml.ts';
import { messageOf } from '../../../lib/platform/errors.ts';
import { numberIn } from '../../../lib/platform/numbers.ts';
import { isMapping } from '../../../lib/platform/retype.ts';

export const FIELD_NAMES = ['name', 'tags', ...ALL_SETTING_NAMES] as const;

export type FieldName = (typeof FIELD_NAMES)[number];

/** As text, and only those that the draft gives. */
export type Fields = Partial<Record<FieldName, string[]>>;

export interface FormView {
  fields: Fields;
  /** The keys of the draft that the form has no field for. */
  others: string[];
}

const SECTIONS = ['base', 'grid'];
const KEY_ORDER = ['version', 'name', 'tags', 'note', 'priority', ...SECTIONS];

/** The library would write the name 007 as 7. */
function keepSpelling(tag: Tags[number]): Tags[number] {
  if (typeof tag === 'string' || tag.collection || !/:(int|float)$/.test(tag.tag)) return tag;
  return { ...tag, stringify: (node, ...rest) => node.source ?? tag.stringify!(node, ...rest) };
}

const parse = (text: string): Document =>
  parseDocument(text, { schema: 'core', merge: true, customTags: (tags) => tags.map(keepSpelling) });

/** The library pads brackets and braces alike, and people write `{ seed: [1, 2] }`. */
function print(document: Document): string {
  const markers: string[] = [CST.DOCUMENT, CST.SCALAR, CST.FLOW_END];
  const tokens = [...new Lexer().lex(document.toString({ lineWidth: 0 }))].filter(
    (token) => !markers.includes(token),
  );
  const isPadding = (token: string, at: number): boolean =>
    token === ' ' && (tokens[at - 1] === '[' || tokens[at + 1] === ']');
  return tokens.filter((token, at) => !isPadding(token, at)).join('');
}

const asText = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));

function sectionsOf(
  text: string,
): Record<string, unknown> & Record<'base' | 'grid', Record<string, unknown>> {
  if (/^\s*[{/]/.test(text) && /(^|[\s,{])\/[/*]/.test(text)) throw new Error('it is JSON with comments');
  const file = parseYamlText(text) ?? {};
  if (!isMapping(file)) throw new Error('it is not a mapping');
  const [base, grid] = [file.base ?? {}, file.grid ?? {}];
  if (!isMapping(base) || !isMapping(grid)) throw new Error('its base or its grid is not a mapping');
  // The server overlooks some faults that an edit would not survive.
  const [error] = parse(text).errors;
  if (error || /(^|[:,-]) *\u00a0/m.test(text))
    throw new Error(error?.message.split(/:?\n/)[0] ?? 'it has no-break spaces');
  return { ...file, base, grid };
}

/** What the form shows of a draft, or why it cannot show it. */
export function viewOf(text: string): FormView | { unreadable: string } {
  try {
    const { name, tags, base, grid, ...rest } = sectionsOf(text);
    const given = { ...base, ...grid, name: name ?? undefined, tags: tags ?? undefined } as Record<
      string,
      unknown
    >;
    const named = FIELD_NAMES.filter((field) => given[field] !== undefined);
    const strays = Object.keys({ ...base, ...grid }).filter(
      (key) => !ALL_SETTING_NAMES.includes(key as AnySettingName),
    );
    return {
      fields: Object.fromEntries(named.map((field) => [field, listOf(given[field]).map(asText)])),
      others: [...strays, ...Object.keys(rest)],
    };
  } catch (error) {
    return { unreadable: messageOf(error) };
  }
}

/** A value that fits no reading goes as it is, and the server says what is wrong with it. */
function valueOf(name: AnySettingName, text: string): unknown {
  const fits = (value: unknown): boolean => specSchema.shape[name].safeParse(value).success;
  // The form itself calls a default of null "none".
  if (/^(null|none)$/.test(text) && fits(null)) return null;
  return fits(text) ? text : (numberIn(text) ?? text);
}

const pairIn = (map: unknown, key: string): Pair | undefined =>
  isMap(map) ? map.items.find((pair) => String(pair.key) === key) : undefined;

function nodesIn(pair: Pair): Node[] {
  const nodes: Node[] = [];
  for (const part of [pair.key, pair.value])
    if (isNode(part)) visit(part, { Node: (_key, node) => void nodes.push(node) });
  return nodes;
}

function joined(comments: (string | null | undefined)[]): string | undefined {
  return comments.filter(Boolean).join('\n') || undefined;
}

const commentsOn = (nodes: Node[]): string | undefined =>
  joined(nodes.flatMap(({ commentBefore, comment }) => [commentBefore, comment]));

/** An alias of what is about to change would change with it, or be left without its anchor. */
function writeOutAliases(document: Document, name: FieldName): void {
  const root = document.contents;
  const sections = SECTIONS.map((key) => pairIn(root, key)?.value);
  const maps = [root, ...sections.map((node) => (isAlias(node) ? node.resolve(document) : node))];
  const changing = new Set<unknown>([
    ...maps,
    ...maps.flatMap((map) => pairIn(map, name) ?? []).flatMap(nodesIn),
  ]);
  visit(document, {
    Alias(_key, alias) {
      const target = alias.resolve(document);
      if (!target || !changing.has(target)) return undefined;
      const copy = target.clone() as Node;
      visit(copy, { Value: (_, node) => void (node.anchor = undefined) });
      return Object.assign(copy, { comment: alias.comment, commentBefore: alias.commentBefore });
    },
  });
}

function insert(document: Document, root: YAMLMap, key: string): Pair {
  const pair = new Pair(document.createNode(key));
  const earlier = KEY_ORDER.slice(0, KEY_ORDER.indexOf(key));
  const at = root.items.findLastIndex((other) => earlier.includes(String(other.key))) + 1;
  // A comment at the head of the file stays there.
  const head = at === 0 && root.items[0]?.key;
  if (isNode(head)) [pair.key.commentBefore, head.commentBefore] = [head.commentBefore, undefined];
  root.items.splice(at, 0, pair);
  return pair;
}

function sectionOf(document: Document, root: YAMLMap, key: string): YAMLMap {
  const pair = pairIn(root, key) ?? insert(document, root, key);
  if (!isMap(pair.value))
    pair.value = Object.assign(new YAMLMap(), { commentBefore: commentsOn([pair.value].filter(isNode)) });
  return pair.value as YAMLMap;
}

/** Its comments stay where it was. */
function remove(map: YAMLMap, pair: Pair): void {
  const at = map.items.indexOf(pair);
  const [comments, next] = [commentsOn(nodesIn(pair)), map.items[at + 1]?.key];
  if (isNode(next)) next.commentBefore = joined([comments, next.commentBefore]);
  else map.comment = joined([comments, map.comment]);
  map.items.splice(at, 1);
}

/** Values that stay keep their spelling and their comments. */
function write(document: Document, pair: Pair, values: unknown[], asList: boolean): void {
  const old = isNode(pair.value) ? pair.value : undefined;
  const oldItems = isSeq(old) ? old.items.filter(isNode) : [];
  const items = values.map(
    (value) => oldItems.find((item) => isScalar(item) && item.value === value) ?? value,
  );
  const flow = !isSeq(old) || old.flow;
  const node: Node = asList ? document.createNode(items, { flow }) : document.createNode(values[0]);
  if (isSeq(node)) node.flow = flow;
  const dropped = oldItems.filter((item) => !asList || !items.includes(item));
  pair.value = Object.assign(node, {
    commentBefore: old?.commentBefore,
    comment: joined([old?.comment, commentsOn(dropped)]),
  });
}

function setLabel(document: Document, root: YAMLMap, name: 'name' | 'tags', values: string[]): void {
  const pair = pairIn(root, name);
  if (values.length > 0) write(document, pair ?? insert(document, root, name), values, name === 'tags');
  else if (pair) remove(root, pair);
}

/**
 * One value goes under `base`, and several under `grid`. But the cells of `include` take from `base` alone, so where
 * there are any, a change to an axis leaves `base` as it is.
 */
function setSetting(document: Document, root: YAMLMap, name: AnySettingName, texts: string[]): void {
  const [base, grid] = SECTIONS.map((key) => sectionOf(document, root, key)) as [YAMLMap, YAMLMap];
  const isAxis = !isAdded(name) && (texts.length > 1 || (root.has('include') && grid.has(name)));
  const [home, other] = isAxis ? [grid, base] : [base, grid];
  const stray = isAxis && root.has('include') ? undefined : pairIn(other, name);
  const pair = pairIn(home, name) ?? stray ?? new Pair(document.createNode(name));
  if (stray === pair) other.items.splice(other.items.indexOf(stray), 1);
  else if (stray) remove(other, stray);
  if (!home.items.includes(pair)) home.items.push(pair);
  if (texts.length === 0) remove(home, pair);
  else
    write(
      document,
      pair,
      texts.map((text) => valueOf(name, text)),
      isAxis || texts.length > 1 || name === 'metrics',
    );
  for (const section of SECTIONS.map((key) => pairIn(root, key)!)) {
    if ((section.value as YAMLMap).items.length === 0) remove(root, section);
  }
}

/** The draft with other values in one field. `viewOf` must be able to read it. */
export function withField(text: string, name: FieldName, values: string[]): string {
  const document = parse(text);
  if (!isMap(document.contents)) {
    document.commentBefore =
      joined([document.commentBefore, commentsOn([document.contents].filter(isNode))]) ?? null;
    document.contents = new YAMLMap();
  }
  const root = document.contents as YAMLMap;
  // In braces it would be taken for JSON, which it may no longer be.
  root.flow = false;
  writeOutAliases(document, name);
  if (name === 'name' || name === 'tags') setLabel(document, root, name, values);
  else setSetting(document, root, name, values);
  const written = print(document);
  return written === '{}\n' ? '' : written;
}

export function textOf(fields: Fields): string {
  return FIELD_NAMES.reduce((text, name) => (fields[name] ? withField(text, name, fields[name]) : text), '');
}
