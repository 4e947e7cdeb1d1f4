// With the `u` flag, a surrogate matches only where it has no partner.
// oxlint-disable-next-line no-control-regex
const UNSTORABLE = /[\u0000\ud800-\udfff]/gu;

/** Postgres holds neither NUL nor half a surrogate pair; each becomes U+FFFD. */
export function storableText(text: string): string {
  return text.replace(UNSTORABLE, '\ufffd');
}
