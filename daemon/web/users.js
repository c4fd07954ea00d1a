// The postmaster's list of users, and the page of each.
import { call, get, userPath } from './api.js';
import { h, replace } from './dom.js';
import { ago, count, exactPercent, fullTime, percent } from './format.js';
import { listsCard } from './lists.js';
import { tiles } from './overview.js';
import { href } from './route.js';
import { exportButton, thresholdCard } from './settings.js';
import {
  addressField, attempt, button, card, checkbox, dialog, empty, facts, field, form, heading, meter,
  pagedTable, panel, toast,
} from './widgets.js';

function nameCell(account) {
  return [
    h('a', { href: href('users', {}, account.user) }, account.user), ' ',
    account.contrarian && h('span.tag.alarm', 'against everyone'), ' ',
    account.personal_only && h('span.tag', 'personal only'),
  ];
}

const COLUMNS = [
  { title: 'User', cell: nameCell, style: 'text' },
  { title: 'Spam', cell: account => count(account.spam), style: 'number' },
  { title: 'Not spam', cell: account => count(account.ham), style: 'number' },
  { title: 'Trust', cell: ({ trust }) => h('span.gauge', meter(trust, 'accent'), percent(trust)) },
  {
    title: 'Threshold',
    cell: ({ threshold }) => (threshold ? `${exactPercent(threshold)}%` : 'the site’s'),
  },
  { title: 'Last feedback', cell: account => ago(account.last_feedback) },
];

function influenceCard(account) {
  const trust = h('span', percent(account.trust));
  function toggle({ target: box }) {
    const wanted = box.checked;
    box.checked = !wanted;
    attempt(box, async () => {
      const now = await call('PATCH', userPath(account.user), { json: { personal_only: wanted } });
      replace(trust, percent(now.trust));
      box.checked = wanted;
      toast(`Their reports ${wanted ? 'no longer' : 'now'} teach the site.`);
    });
  }
  return card('Influence', 'Reports also teach the site’s model, weighted by the user’s record.',
    facts([
      ['Marked', `${count(account.spam)} spam, ${count(account.ham)} not spam`],
      ['Trust', trust],
      ['Record', account.contrarian && h('span.tag.alarm', 'against everyone')],
    ]),
    checkbox('Personal only: keep their reports out of the site’s model',
      { name: 'personal_only', checked: account.personal_only, onchange: toggle }));
}

function askToErase(user) {
  dialog(`Erase ${user}`, close => form('stack',
    async ({ typed }) => {
      if (typed.trim() !== user) throw new Error('That is not the same address.');
      await call('DELETE', userPath(user));
      toast(`${user} is erased. Backups still hold their data.`);
      location.hash = href('users');
    },
    h('p', 'This removes their reports, mail, lists and tokens for good, and rebuilds the model ',
      'without them. It cannot be undone. Backups are not touched, but the copy of the database ',
      'that an upgrade or a restore has left is deleted.'),
    addressField('Type the address to confirm', { name: 'typed', autocomplete: 'off' }),
    h('div.actions', button('Cancel', close), h('button.danger', 'Erase'))));
}

function accessCard(user) {
  const issued = h('div');
  async function issueLink() {
    const { url, expires } = await call('POST', 'links', { json: { user } });
    const input = h('input', { name: 'link', readonly: true, value: url });
    replace(issued, field(`This link lets anyone act as them until ${fullTime(expires)}`, input));
    input.select();
  }
  return card('Access and data', null, h('div.stack',
    h('div.inline', button('Make a sign-in link', issueLink), exportButton(user),
      button('Erase…', () => askToErase(user))),
    issued));
}

function userView(me, name) {
  return [
    h('a.back', { href: href('users') }, '← All users'),
    panel(async () => {
      const [account, stats] = await Promise.all(
        [get(userPath(name)), get('stats', { user: name })]);
      const { user } = account;
      return [
        heading(user, null,
          h('a.button', { href: href('mail', { user }) }, 'Their mail'),
          h('a.button', { href: href('ledger', { user }) }, 'Their reports')),
        tiles(stats, false),
        h('div.halves', thresholdCard(account, stats.thresholds.spam), influenceCard(account)),
        listsCard(me, 'Allowed and blocked senders', user),
        accessCard(user),
      ];
    }, 'A user').element,
  ];
}

export function usersView(me, { item }) {
  if (item) return userView(me, item);

  const open = ({ user }) => {
    location.hash = href('users', {}, user.trim());
  };
  return [
    heading('Users', 'Everyone who has given feedback, or has settings, lists or a token.'),
    form('filters', open,
      h('div.wide', addressField('Open any mailbox',
        { name: 'user', required: true, placeholder: 'ann@example.org' })),
      h('button', 'Open')),
    h('div.card.flush', pagedTable(COLUMNS, cursor => get('users', { cursor }),
      () => empty('No users yet', 'A mailbox appears here with its first report.')).element),
  ];
}
