// One text is behind the form and the YAML editor. It can be too long for an address, so it lasts as long as the tab.
import { useEffect, useMemo, useState } from 'react';
import { navigate, useSearch } from 'wouter/use-browser-location';
import { addressOf, setParams } from '../data/address.ts';
import { FIELD_NAMES, textOf, viewOf, type Fields } from './document.ts';

const TEXT_KEY = 'verbalab.sweep';
const EARLIER_KEY = 'verbalab.earlierSweep';
const LONGEST_QUERY = 2000;

const stored = (key: string): string => sessionStorage.getItem(key) ?? '';

/** The draft so far is set aside, and can be brought back. */
export function startDraft(text: string): void {
  const current = stored(TEXT_KEY);
  if (current.trim() && current !== text) sessionStorage.setItem(EARLIER_KEY, current);
  sessionStorage.setItem(TEXT_KEY, text);
}

export function editAsNewSweep(text: string): void {
  startDraft(text);
  navigate('/sweeps/new?editor=yaml');
}

const queryOf = (fields: Fields): string => addressOf('', fields);

function fieldsInAddress(): Fields {
  const params = new URLSearchParams(location.search);
  return Object.fromEntries(
    FIELD_NAMES.filter((name) => params.has(name)).map((name) => [name, params.getAll(name)]),
  );
}

/** Nothing where a link could share only a part of the draft, and so another sweep. */
function sharedFields(view: Draft['view']): Fields {
  const isWhole =
    'fields' in view && view.others.length === 0 && queryOf(view.fields).length <= LONGEST_QUERY;
  return isWhole ? view.fields : {};
}

/** A link with settings starts a draft, unless it is the address of the present one. */
function openDraft(): string {
  const linked = fieldsInAddress();
  const query = queryOf(linked);
  if (query && query !== queryOf(sharedFields(viewOf(stored(TEXT_KEY))))) startDraft(textOf(linked));
  return stored(TEXT_KEY);
}

export interface Draft {
  text: string;
  view: ReturnType<typeof viewOf>;
  /** The draft that was set aside, if any. */
  earlier: string;
  edit: (text: string) => void;
  start: (text: string) => void;
}

export function useDraft(): Draft {
  const [text, setText] = useState(openDraft);
  const view = useMemo(() => viewOf(text), [text]);
  const search = useSearch();
  useEffect(() => {
    const fields = sharedFields(view);
    if (queryOf(fields) !== queryOf(fieldsInAddress()))
      setParams(Object.fromEntries(FIELD_NAMES.map((name) => [name, fields[name]])));
  }, [view, search]);
  const edit = (next: string): void => {
    setText(next);
    sessionStorage.setItem(TEXT_KEY, next);
  };
  const start = (next: string): void => {
    startDraft(next);
    setText(next);
  };
  const earlier = stored(EARLIER_KEY);
  return { text, view, earlier: earlier === text ? '' : earlier, edit, start };
}
