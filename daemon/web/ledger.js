// What was taught, by whom, and the way to take it back.
import { get } from './api.js';
import { h, quoted } from './dom.js';
import { ago, capital, plural, userName } from './format.js';
import { href, remember } from './route.js';
import { previewUndo } from './undo.js';
import {
  addressField, badge, button, empty, field, form, heading, pagedTable, periodField, select,
  submitOnChange, toast,
} from './widgets.js';

const KINDS = {
  '': { title: 'Everything', query: {} },
  reports: { title: 'Reports', query: { source: 'report,implied' } },
  batches: { title: 'Batches and undos', query: { kind: 'batch,undo' }, adminOnly: true },
  imports: { title: 'Imported mail', query: { source: 'import' } },
  silence: { title: 'Learned from silence', query: { source: 'silence' } },
};
const SOURCES = {
  report: 'reported', import: 'imported', silence: 'from silence', implied: 'implied by a move',
};

function batchLink(batch, text) {
  return h('a', { href: href('ledger', { batch }) }, text);
}

function describeFeedback(entry) {
  const wrong = entry.label && entry.source === 'report' && entry.was !== entry.label;
  return [
    h('span.subject', quoted(entry.subject, entry.label ? '(no subject)' : 'Label taken back')),
    h('p.details', entry.sender !== '' && quoted(entry.sender), h('span', SOURCES[entry.source]),
      wrong && h('span', `had been ${entry.was}`),
      entry.batch && batchLink(entry.batch, `batch ${entry.batch}`)),
  ];
}

function describe(entry) {
  if (entry.kind === 'feedback') return describeFeedback(entry);
  if (entry.kind === 'undo') return `Took back ${plural(entry.entries, 'entry', 'entries')}`;
  const size = entry.entries === null ? 'its messages' : plural(entry.entries, 'message');
  return [
    h('span.subject', quoted(entry.note, 'A batch')),
    h('p.details', batchLink(entry.entry, size)),
  ];
}

function kindBadge({ kind, label }) {
  if (label) return badge(label);
  return h('span.badge', kind === 'feedback' ? 'Unmarked' : capital(kind));
}

function undoControl(me, entry, done) {
  if (entry.undone) return h('span.tag', 'undone');
  const title = `Undo ${entry.kind === 'feedback' ? 'entry' : entry.kind} ${entry.entry}`;
  const preview = () => previewUndo(me, title, { batch: entry.entry }, done);
  const control = button('Undo…', preview, 'small');
  control.setAttribute('aria-label', title);
  return control;
}

function columns(me, done) {
  return [
    me.admin && { title: 'No.', cell: entry => entry.entry, style: 'number' },
    { title: 'Entry', cell: kindBadge },
    { title: 'What', cell: describe, style: 'text' },
    me.admin && { title: 'By', cell: entry => userName(entry.user) },
    { title: 'When', cell: entry => ago(entry.time) },
    { title: '', cell: entry => undoControl(me, entry, done), style: 'control' },
  ].filter(Boolean);
}

function searchForm(me, search, submit) {
  const kinds = Object.entries(KINDS).filter(([, { adminOnly }]) => me.admin || !adminOnly);
  const titles = Object.fromEntries(kinds.map(([name, { title }]) => [name, title]));
  return form('filters', submit,
    field('Show', select('show', titles, search.show, submitOnChange)),
    periodField(search.since),
    me.admin && [
      h('div.wide', addressField('User', { name: 'user', value: search.user, placeholder: 'Any' })),
      field('Batch', h('input', {
        name: 'batch', type: 'number', min: 1, value: search.batch, placeholder: 'Any',
      })),
      h('button', 'Search'),
    ]);
}

export function ledgerView(me, { query }) {
  let search = query;
  const selection = () => ({ user: search.user, since: search.since, batch: search.batch });
  const kind = () => KINDS[search.show] || KINDS[''];
  const list = pagedTable(columns(me, () => list.reload()),
    cursor => get('feedback', { ...selection(), ...kind().query, cursor }),
    () => empty('Nothing here yet',
      'Marking a message, or moving it into or out of Junk, adds an entry.'));

  function submit(values) {
    search = values;
    remember('ledger', search);
    list.reload();
  }
  function undoSelection() {
    if (search.show) {
      toast('An undo takes every kind of feedback. Set Show to Everything first.', 'failed');
    } else if (!Object.values(selection()).some(Boolean)) {
      toast(`First choose a ${me.admin ? 'period, a user or a batch' : 'period'}.`, 'failed');
    } else {
      previewUndo(me, 'Undo all that matches', selection(), list.reload);
    }
  }
  return [
    heading(me.admin ? 'Ledger' : 'Your reports',
      'The filter is built from these entries alone, so any of them can be taken back.',
      button('Undo all that matches…', undoSelection)),
    searchForm(me, search, submit),
    h('div.card.flush', list.element),
  ];
}
