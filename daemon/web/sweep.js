// The second look: delivered mail whose verdict reports have changed, and what sweeps have done.
import { get } from './api.js';
import { h, quoted } from './dom.js';
import { ago, plural } from './format.js';
import { href } from './route.js';
import { badge, card, empty, heading, pagedTable, panel, table } from './widgets.js';

const MOST_FINDINGS = 500;
const PLACES = { spam: 'Spam in the Inbox', ham: 'Wanted mail in Junk' };
const FOLDERS = { spam: 'Junk', ham: 'the Inbox' };
const OUTCOMES = {
  moved: label => `Moved to ${FOLDERS[label]}`,
  failed: () => 'Could not be moved',
  read: () => 'Already read: do not trust it',
  gone: () => 'No longer there',
  undone: () => 'Moved back',
};

function messageColumns(me) {
  const link = ({ id, user, scan }) => (scan
    ? h('a', { href: href('mail', me.admin ? { user } : {}, id) },
      quoted(scan.subject, '(no subject)'))
    : h('span.faint', 'no longer in history'));
  return [
    { title: 'Subject', cell: link, style: 'text' },
    { title: 'From', cell: ({ scan }) => scan && quoted(scan.sender, 'unknown'), style: 'text' },
    me.admin && { title: 'To', cell: item => item.user, style: 'text' },
  ].filter(Boolean);
}

function campaignCard(me, findings) {
  const [{ label, grounds, campaign }] = findings;
  const own = me.admin ? 'its recipient' : 'you';
  const who = { users: 'several users', admin: 'the postmaster', own }[grounds];
  const columns = [...messageColumns(me), { title: 'Came', cell: ({ scan }) => ago(scan.time) }];
  return card(`${PLACES[label]}: ${plural(findings.length, 'message')}`,
    `Mail like this was reported by ${who}.${me.admin ? ` It is campaign ${campaign}.` : ''}`,
    table(columns, findings));
}

async function campaigns(me) {
  const { items, next } = await get('sweep', { limit: MOST_FINDINGS });
  const groups = new Map(items.map(({ campaign }) => [campaign, []]));
  for (const finding of items) groups.get(finding.campaign).push(finding);
  if (items.length === 0) return h('div.card', empty('No mail is known to be misfiled'));
  return [
    [...groups.values()].map(findings => campaignCard(me, findings)),
    next !== null && h('p.hint', `Only the first ${MOST_FINDINGS} are shown.`),
  ];
}

// For the overview.
export function misfiledNotice({ spam, ham }) {
  return spam + ham > 0 && h('ul.warnings', h('li.notice',
    h('b', `${plural(spam + ham, 'delivered message')} may be in the wrong folder.`), ' ',
    h('a', { href: href('sweep') }, 'See which')));
}

export function sweepView(me) {
  const steps = pagedTable([
    { title: 'What', cell: step => [badge(step.label), ' ', OUTCOMES[step.outcome](step.label)] },
    ...messageColumns(me),
    { title: 'When', cell: step => ago(step.time) },
    me.admin && { title: 'Sweep', cell: step => String(step.sweep), style: 'number' },
  ].filter(Boolean), cursor => get('sweep/steps', { cursor }),
  () => empty('Nothing has been swept'));
  return [
    heading('Second look', ['Mail of the last three days that reports have shown to be misfiled. ',
      me.admin ? ['On the mail server, ', h('code', 'chaffctl sweep'), ' moves it.']
        : 'If you disagree, open it and mark it: your own mark always wins.']),
    panel(() => campaigns(me)).element,
    card('What sweeps have done', null, steps.element),
  ];
}
