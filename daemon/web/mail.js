// Recent mail: a search, and a row for each message.
import { get } from './api.js';
import { h, quoted, replace } from './dom.js';
import { ago, percent, plural } from './format.js';
import { marking } from './marking.js';
import { href, remember } from './route.js';
import { scanView } from './why.js';
import {
  addressField, badge, empty, field, form, heading, pagedPanel, periodField, select,
  submitOnChange,
} from './widgets.js';

const VERDICTS = { '': 'Any', spam: 'Spam', unsure: 'Unsure', ham: 'Ham' };
const ACTIONS = { hold: 'held', reject: 'rejected' };

function verdictCell({ verdict, probability }) {
  return [badge(verdict), h('span.chance', { title: 'Probability of spam' }, percent(probability))];
}

function addressees({ user, recipients = [] }) {
  if (recipients.length === 0) return null;
  return h('span', 'to ', user || plural(recipients.length, 'recipient'));
}

function scanRow(me, scan) {
  const verdict = h('div.verdict', verdictCell(scan));
  const marks = scan.has_text && marking(scan, answer => replace(verdict, verdictCell(answer)));
  const link = href('mail', me.admin ? { user: scan.user } : {}, scan.id);
  return h('li.scan', verdict,
    h('div.about',
      h('a.subject', { href: link }, quoted(scan.subject, '(no subject)')),
      h('p.details', quoted(scan.sender, 'unknown sender'), addressees(scan), ago(scan.time),
        ACTIONS[scan.action] && h('span.tag', ACTIONS[scan.action])),
      marks && marks.note),
    marks && marks.buttons);
}

function searchForm(me, search, submit) {
  return form('filters', submit,
    h('div.wide', field('Search', h('input', {
      name: 'q', type: 'search', value: search.q, placeholder: 'Sender or subject',
    }))),
    me.admin && addressField('Mailbox', { name: 'user', value: search.user, placeholder: 'Any' }),
    field('Verdict', select('verdict', VERDICTS, search.verdict, submitOnChange)),
    periodField(search.since),
    h('button', 'Search'));
}

export function mailView(me, { item, query }) {
  if (item) return scanView(me, item, query.user);

  let search = query;
  const list = pagedPanel({
    page: cursor => get('history', { ...search, cursor }),
    body: 'ul.scans',
    row: scan => scanRow(me, scan),
    nothing: () => (Object.values(search).some(Boolean)
      ? empty('No mail matches', 'Try fewer words, or a longer period.')
      : empty('No mail yet', 'Messages appear here as they are scanned.')),
  });
  function submit(values) {
    search = values;
    remember('mail', search);
    list.reload();
  }
  return [
    heading(me.admin ? 'Recent mail' : 'Your recent mail',
      'Mark a message as ham (wanted) or spam, and the filter learns at once. Open it to see why.'),
    searchForm(me, search, submit),
    h('div.card.flush', list.element),
  ];
}
