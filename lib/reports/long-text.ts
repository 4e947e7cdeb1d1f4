// A setting such as `prompt` can be pages long, and must still fit a row's label.
import type { SettingName } from '../domain/spec.ts';

/** Those whose value is running text. */
export const LONG_SETTINGS: readonly SettingName[] = ['prompt'];

const LONGEST_WHOLE = 32;
const SHOWN_START = 24;
const MOST_QUOTED = 600;

export const isLongText = (text: string): boolean => text.length > LONGEST_WHOLE || /[\r\n]/.test(text);

/** Six hexadecimal digits of FNV-1a, since pages need it too and have no hash that answers at once. */
export function tagOf(text: string): string {
  let hash = 0x81_1c_9d_c5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01_00_01_93);
  return `#${(hash >>> 8).toString(16).padStart(6, '0')}`;
}

const startOf = (text: string, length: number): string => Array.from(text).slice(0, length).join('');

/** Of a long text its start, and a tag that tells it from others that start alike. Any other value as it is. */
export function briefValue<Value>(name: string, text: Value): Value | string {
  if (typeof text !== 'string' || !LONG_SETTINGS.includes(name as SettingName) || !isLongText(text))
    return text;
  return `${startOf(text.replace(/\s+/g, ' ').trim(), SHOWN_START).trimEnd()}… ${tagOf(text)}`;
}

/** On one line, with its line breaks spelt out. */
export function quoted(text: string): string {
  const start = startOf(text, MOST_QUOTED);
  return (
    JSON.stringify(start) + (start === text ? '' : " and goes on; an experiment's settings have it whole")
  );
}
