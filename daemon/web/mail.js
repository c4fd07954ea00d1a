// Recent mail: a search, and a row for each message.
import { get } from './api.js';
import { h, quoted, replace } from './dom.js';
import { ago, plural } from './format.js';
import { marking } from './marking.js';
import { href, remember } from './route.js';
import { VERDICTS, verdictName } from './terms.js';
import { scanView } from './why.js';
import {
  addressField, badge, empty, field, form, heading, pagedPanel, periodField, select,
  submitOnChange,
} from './widgets.js';

const ACTIONS = { hold: 'held', reject: 'rejected' };

function addressees({ user, verdict, recipients = [] }) {
  if (recipients.length === 0) return null;
  if (user) return h('span', `to ${user}`);
  const others = Object.keys(VERDICTS).filter(each => each !== verdict)
    .map(each => [each, recipients.filter(recipient => recipient.verdict === each).length]);
  return [
    h('span', `to ${plural(recipients.length, 'recipient')}`),
    others.map(([each, number]) => number > 0
      && h('span.tag', `${verdictName(each).toLowerCase()} for ${number}`)),
  ];
}

// Gives the row, its link, and `relabel` for a mark that was made on the message's own page.
function scanRow(me, scan) {
  const verdict = h('div.verdict');
  const arrived = h('span.tag', `arrived as ${verdictName(scan.verdict).toLowerCase()}`);
  function showLabel(label) {
    replace(verdict, badge(label || scan.verdict));
    arrived.hidden = !label || label === scan.verdict;
  }
  const marks = scan.has_text && marking(scan, showLabel);
  const link = h('a.subject', { href: href('mail', me.admin ? { user: scan.user } : {}, scan.id) },
    quoted(scan.subject, '(no subject)'));
  showLabel(scan.label);
  return {
    link,
    relabel(user, label) {
      if (user !== scan.user) return;
      showLabel(label);
      marks.show(label);
    },
    element: h('li.scan', verdict,
      h('div.about', link,
        h('p.details',
          h('span', scan.sender_name !== '' && [h('b', quoted(scan.sender_name)), ' '],
            quoted(scan.sender, 'unknown sender')),
          addressees(scan), ago(scan.time),
          ACTIONS[scan.action] && h('span.tag', ACTIONS[scan.action]))),
      marks && marks.buttons, h('div.aftermath', arrived, marks && marks.note)),
  };
}

// A day and a period exclude each other, so choosing one clears the other.
function searchForm(me, search, submit) {
  const instead = other => event => {
    event.target.form.elements[other].value = '';
    submitOnChange(event);
  };
  return form('filters', submit,
    h('div.wide', field('Search', h('input', {
      name: 'q', type: 'search', value: search.q, placeholder: 'Name, address or subject',
    }))),
    me.admin && addressField('User', { name: 'user', value: search.user, placeholder: 'Any' }),
    field('Arrived as', select('verdict', { '': 'Any', ...VERDICTS }, search.verdict,
      submitOnChange)),
    periodField(search.since, instead('day')),
    field('Day', h('input', {
      name: 'day', type: 'date', value: search.day, onchange: instead('since'),
    })),
    h('button', 'Search'));
}

// The day is the reader's own, from midnight to midnight.
function historyQuery({ q = '', user = '', verdict, since, day }) {
  const query = { q: q.trim().replace(/\s+/g, ' '), user: user.trim(), verdict, since };
  const start = new Date(`${day}T00:00`);
  if (Number.isNaN(start.getTime())) return query;
  const end = new Date(start);
  end.setDate(start.getDate() + 1);
  return { ...query, since: Math.max(start / 1000, 1), until: Math.max(end / 1000, 1) };
}

function mailList(me, query) {
  const list = { me, search: query, rows: new Map(), scroll: 0 };
  const found = pagedPanel({
    page: cursor => get('history', { ...historyQuery(list.search), cursor }),
    body: 'ul.scans',
    row: scan => list.rows.set(scan.id, scanRow(me, scan)).get(scan.id).element,
    nothing: () => (Object.values(list.search).some(Boolean)
      ? empty('No mail matches', 'Try fewer words, or a longer period.')
      : empty('No mail yet', 'Messages appear here as they are scanned.')),
  });
  function submit(values) {
    list.search = values;
    remember('mail', values);
    found.reload();
  }
  list.content = [
    heading(me.admin ? 'Recent mail' : 'Your recent mail',
      'Open a message to see why it got its verdict. Mark it, and the filter learns at once.'),
    searchForm(me, query, submit),
    h('div.card.flush', found.element),
  ];
  return list;
}

// The list as it was left for one of its messages, with all of its pages.
let kept = null;

export function mailView(me, { item, query, previous }) {
  if (previous.section !== 'mail' || (kept && kept.me !== me)) kept = null;
  const row = kept && kept.rows.get(item || previous.item);
  if (item) {
    if (kept && !previous.item) kept.scroll = window.scrollY;
    return scanView(me, { id: item, user: query.user }, href('mail', kept ? kept.search : {}),
      row ? row.relabel : () => {});
  }
  if (row && href('mail', query) === href('mail', kept.search)) {
    const { scroll } = kept;
    // This runs once the view is in the page, and has been given its usual place and focus.
    Promise.resolve().then(() => {
      window.scrollTo(0, scroll);
      row.link.focus({ preventScroll: true });
    });
  } else {
    kept = mailList(me, query);
  }
  return kept.content;
}
