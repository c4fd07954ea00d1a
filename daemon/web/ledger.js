// What was taught, by whom, and the way to take it back.
import { get } from './api.js';
import { h, quoted } from './dom.js';
import { ago, capital, count, fullTime, plural, userName } from './format.js';
import { href, remember } from './route.js';
import { labelSource, SOURCES, verdictName } from './terms.js';
import { previewUndo } from './undo.js';
import {
  addressField, badge, button, empty, field, form, heading, pagedTable, periodField, periodName,
  select, submitOnChange, toast,
} from './widgets.js';

// Beside the sources, what Show can be.
const BATCHES = 'batches';
const REPORTED = Object.keys(SOURCES).filter(name => SOURCES[name].reported).join(',');

function batchLink(batch, text) {
  return h('a', { href: href('ledger', { batch }) }, text);
}

// A label that repeats an earlier one is not the one in force, but still holds.
function hasLapsed(entry) {
  return entry.undone || Boolean(entry.label && entry.label !== entry.current);
}

function describeFeedback(entry) {
  const wrong = entry.label && labelSource(entry.source).reported && entry.was !== entry.label;
  const later = entry.current ? `since marked as ${verdictName(entry.current).toLowerCase()}`
    : 'no longer counts';
  return [
    h('span.subject', quoted(entry.subject, '(no subject)')),
    h('p.details', entry.sender !== '' && quoted(entry.sender),
      h('span', entry.label ? labelSource(entry.source).how : 'took the mark back'),
      wrong && h('span', `had been called ${verdictName(entry.was).toLowerCase()}`),
      entry.batch && batchLink(entry.batch, `batch ${entry.batch}`),
      hasLapsed(entry) && !entry.undone && h('span.tag', later)),
  ];
}

// An undo from format 1 says neither whose entries it took nor which.
function describeUndo({ entries, sources, several_users: several, user }) {
  const taken = Object.entries(sources || {}).filter(([, number]) => number > 0);
  const of = sources ? ` of ${several ? 'several users' : userName(user)}` : '';
  if (sources && taken.length === 0) return h('span.subject', 'Took back an earlier undo');
  return [
    h('span.subject.whole', `Took back ${plural(entries, 'entry', 'entries')}${of}`),
    h('p.details', taken.map(([name, number]) =>
      h('span', `${labelSource(name).title}: ${count(number)}`))),
  ];
}

function describe(entry) {
  if (entry.kind === 'feedback') return describeFeedback(entry);
  if (entry.kind === 'undo') return describeUndo(entry);
  const size = entry.entries === null ? 'its messages' : plural(entry.entries, 'message');
  return [
    h('span.subject', quoted(entry.note, 'A batch')),
    h('p.details', batchLink(entry.entry, size)),
  ];
}

function kindBadge(entry) {
  const { kind, label } = entry;
  const shown = label ? badge(label)
    : h('span.badge', kind === 'feedback' ? 'Unmarked' : capital(kind));
  return hasLapsed(entry) ? h('s.lapsed', shown) : shown;
}

function ownerOf({ kind, user, several_users: several }) {
  if (several) return 'several users';
  return kind === 'feedback' || user ? userName(user) : null;
}

function undoControl(me, entry, done) {
  if (entry.undone) return h('span.tag', 'undone');
  const title = `Undo ${entry.kind === 'feedback' ? 'entry' : entry.kind} ${entry.entry}`;
  const control = button('Undo…', () => previewUndo(me, {
    title: me.admin ? title : 'Undo this entry',
    selection: { batch: entry.entry },
    whose: me.admin ? ownerOf(entry) || `Everyone in this ${entry.kind}` : 'Yours',
    what: entry.kind !== 'batch' && h('div.about', kindBadge(entry), describe(entry)),
    when: fullTime(entry.time),
  }, done), 'small');
  control.setAttribute('aria-label', title);
  return control;
}

function columns(me, done) {
  return [
    me.admin && { title: 'No.', cell: entry => entry.entry, style: 'number' },
    { title: 'Entry', cell: kindBadge },
    { title: 'What', cell: describe, style: 'text' },
    me.admin && { title: 'Whose', cell: entry => ownerOf(entry) || '–' },
    { title: 'When', cell: entry => ago(entry.time) },
    { title: 'Undo', cell: entry => undoControl(me, entry, done), style: 'control' },
  ].filter(Boolean);
}

function searchForm(me, search, submit) {
  const kinds = {
    '': 'Everything',
    ...Object.fromEntries(Object.keys(SOURCES).map(name => [name, SOURCES[name].title])),
    ...me.admin && { [BATCHES]: 'Batches and undos' },
  };
  return form('filters', submit,
    field('Show', select('show', kinds, search.show, submitOnChange)),
    periodField(search.since),
    me.admin && [
      h('div.wide', addressField('User', { name: 'user', value: search.user, placeholder: 'Any' })),
      field('Batch', h('input', {
        name: 'batch', type: 'number', min: 1, value: search.batch, placeholder: 'Any',
      })),
      h('button', 'Search'),
    ]);
}

function selectionOf({ user = '', since, batch, show }) {
  return { user: user.trim(), since, batch, source: show === BATCHES ? '' : show };
}

export function ledgerView(me, { query }) {
  let search = query;
  const list = pagedTable(columns(me, () => list.reload()),
    cursor => get('feedback',
      { ...selectionOf(search), kind: search.show === BATCHES ? 'batch,undo' : '', cursor }),
    () => (Object.values(search).some(Boolean) ? empty('Nothing matches')
      : empty('Nothing here yet',
        'Marking a message, or moving it into or out of Junk, adds an entry.')));

  function submit(values) {
    search = values;
    remember('ledger', search);
    list.reload();
  }
  const filters = searchForm(me, search, submit);

  // It goes by what the form says now, searched for or not. At first it spares imported mail.
  function undoSelection() {
    if (!filters.reportValidity()) return;
    submit(Object.fromEntries(new FormData(filters)));
    const { user, since, batch, source } = selectionOf(search);
    if (me.admin && !(user || since || batch || source)) {
      toast('First choose a user, a period, a batch or what to show.', 'failed');
      return;
    }
    previewUndo(me, {
      title: 'Undo all that matches',
      selection: { user, since, batch, source: source || (batch ? null : REPORTED) },
      whose: me.admin ? user || h('b.alarm', 'Everyone on the site') : 'Yours',
      when: [periodName(since), batch ? `, in batch ${batch}` : ''],
    }, list.reload);
  }
  return [
    heading(me.admin ? 'Ledger' : 'Your reports',
      'The filter is built from these entries alone, so any of them can be taken back.',
      button('Undo all that matches…', undoSelection)),
    filters,
    h('div.card.flush', list.element),
  ];
}
