const KEEP_BLOB_MS = 60_000;

/** A plain link to the API could not carry the token. */
export function saveFile(name: string, content: Blob): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_BLOB_MS);
}

/** A server in the lab, reached over plain HTTP, gets no clipboard API. */
function copyByCommand(text: string): void {
  const fill = (event: ClipboardEvent): void => {
    event.clipboardData?.setData('text/plain', text);
    event.preventDefault();
  };
  document.addEventListener('copy', fill);
  const copied = document.execCommand('copy');
  document.removeEventListener('copy', fill);
  if (!copied) throw new Error('the browser refused to copy');
}

/** A browser lets a page copy only soon after a click, so the clipboard is asked at once for text that is yet to come. */
export async function copyText(text: string | Promise<string>): Promise<void> {
  if (!navigator.clipboard) return copyByCommand(await text);
  if (typeof text === 'string') return navigator.clipboard.writeText(text);
  const content = text.then((ready) => new Blob([ready], { type: 'text/plain' }));
  await Promise.all([content, navigator.clipboard.write([new ClipboardItem({ 'text/plain': content })])]);
}
