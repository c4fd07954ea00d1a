// Allow and block lists.
import { call, get } from './api.js';
import { h } from './dom.js';
import { userName } from './format.js';
import {
  addressField, button, card, checkbox, empty, field, form, heading, pagedTable, select, toast,
} from './widgets.js';

const KINDS = { block: 'Block', allow: 'Allow' };

function rule({ kind, unauthenticated }) {
  if (kind === 'block') return h('span.badge.spam', KINDS.block);
  const proviso = unauthenticated && h('span.tag', 'even unauthenticated');
  return [h('span.badge.ham', KINDS.allow), ' ', proviso];
}

function addForm(owner, added) {
  const unauthenticated = checkbox('Allow even without authentication, which anyone can then forge',
    { name: 'unauthenticated' });
  const kind = select('kind', KINDS, 'block', () => {
    unauthenticated.hidden = kind.value !== 'allow';
  });
  const sender = h('input', {
    name: 'sender', required: true, placeholder: 'An address or a domain', autocapitalize: 'off',
  });
  unauthenticated.hidden = true;

  async function submit(values) {
    await call('POST', 'lists', {
      json: {
        owner: owner === undefined ? values.owner.trim() : owner,
        sender: values.sender.trim(),
        kind: values.kind,
        unauthenticated: values.kind === 'allow' && 'unauthenticated' in values,
      },
    });
    sender.value = '';
    added();
  }
  return form('stack', submit,
    h('div.inline', field('Rule', kind), h('div.wide', field('Sender', sender)),
      owner === undefined && h('div.wide',
        addressField('For', { name: 'owner', placeholder: 'The site, @domain or a user' })),
      h('button', 'Add')),
    unauthenticated);
}

// One owner's entries, or with none everyone's.
export function listsCard(title, owner) {
  async function remove(entry) {
    await call('DELETE', 'lists', { query: { owner: entry.owner, sender: entry.sender } });
    toast(`Removed ${entry.sender}.`);
    list.reload();
  }
  const list = pagedTable([
    { title: 'Rule', cell: rule },
    { title: 'Sender', cell: entry => entry.sender, style: 'text' },
    owner === undefined && { title: 'For', cell: entry => userName(entry.owner) },
    { title: '', cell: entry => button('Remove', () => remove(entry), 'small'), style: 'control' },
  ].filter(Boolean), cursor => get('lists', { owner, cursor }),
  () => empty('No senders are listed'));

  return card(title,
    ['An entry decides, whatever the score, and a domain covers its subdomains. ',
      'An allowed sender must pass authentication, unless the entry says otherwise.'],
    addForm(owner, list.reload), list.element);
}

export function listsView() {
  return [
    heading('Lists', 'A user’s entry beats their domain’s, and that beats the site’s.'),
    listsCard('Everyone’s entries'),
  ];
}
