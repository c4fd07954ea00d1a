// Allow and block lists.
import { call, get } from './api.js';
import { h, replace } from './dom.js';
import { userName } from './format.js';
import { whose } from './terms.js';
import {
  addressField, ask, button, card, checkbox, empty, field, form, heading, pagedTable, select,
} from './widgets.js';

const KINDS = { block: 'Block', allow: 'Allow' };

// The mail that an entry applies to.
function reach({ kind, unauthenticated, origins }) {
  if (kind === 'block') return 'all of their mail';
  if (unauthenticated) return 'all mail that names this sender, forged or not';
  const places = origins.map(origin => (origin === 'none' ? 'no known host' : origin));
  return `their verified or familiar mail${
    places.length > 0 ? `, and that from ${places.join(' or ')}` : ''}`;
}

function doubts(me, { owner, sender, kind, replaces, public_suffix: suffix }) {
  return [
    suffix && `This ${kind}s every sender whose address ends in .${sender}, whoever they are.`,
    replaces && replaces !== kind && `${sender} is on ${whose(me, owner)} ${replaces} list. This `
      + `takes it off, and puts it on the ${kind} list.`,
  ];
}

// Adds an entry, but first asks if there is a `warning` or the entry may do more than was meant.
// Gives what to tell the reader, or null if they said no.
export async function addEntry(me, entry, warning) {
  const trial = await call('POST', 'lists', { json: entry, query: { dry_run: 1 } });
  const questions = [warning, ...doubts(me, trial)].filter(Boolean);
  const verb = KINDS[entry.kind];
  if (questions.length > 0 && !await ask(`${verb} ${trial.sender}?`, questions, verb)) return null;

  const added = await call('POST', 'lists', { json: entry });
  return [
    h('b', `${added.sender} is now on ${whose(me, added.owner)} ${added.kind} list. `),
    added.note || `That covers ${reach(added)}.`,
  ];
}

function addForm(me, owner, added) {
  const unauthenticated = checkbox('Allow it without proof, so that anyone can forge this sender',
    { name: 'unauthenticated' });
  const kind = select('kind', KINDS, 'block', () => {
    unauthenticated.hidden = kind.value !== 'allow';
  });
  const sender = h('input', {
    name: 'sender', required: true, placeholder: 'An address or a domain', autocapitalize: 'off',
  });
  unauthenticated.hidden = true;

  async function submit(values) {
    added(null);
    const said = await addEntry(me, {
      owner: owner === undefined ? values.owner.trim() : owner,
      sender: values.sender.trim(),
      kind: values.kind,
      unauthenticated: values.kind === 'allow' && 'unauthenticated' in values,
    });
    if (!said) return;
    sender.value = '';
    added(said);
  }
  return form('stack', submit,
    h('div.inline', field('Rule', kind), h('div.wide', field('Sender', sender)),
      owner === undefined && h('div.wide',
        addressField('For', { name: 'owner', placeholder: 'The site, @domain or a user' })),
      h('button.primary', 'Add')),
    unauthenticated);
}

function ruleBadge({ kind }) {
  return h(kind === 'block' ? 'span.badge.spam' : 'span.badge.ham', KINDS[kind]);
}

function senderCell(entry) {
  return [entry.sender, entry.kind === 'allow' && h('p.hint', `For ${reach(entry)}`)];
}

// One owner's entries, or with none everyone's.
export function listsCard(me, title, owner) {
  const outcome = h('p.outcome', { role: 'status' });
  let q = '';
  function tell(said) {
    replace(outcome, said);
    if (said) list.reload();
  }
  function removeButton(entry) {
    const control = button('Remove', async () => {
      await call('DELETE', 'lists', { query: { owner: entry.owner, sender: entry.sender } });
      tell(`${entry.sender} is off ${whose(me, entry.owner)} ${entry.kind} list.`);
    }, 'small');
    control.setAttribute('aria-label', `Remove ${entry.sender}`);
    return control;
  }
  const list = pagedTable([
    { title: 'Rule', cell: ruleBadge },
    { title: 'Sender', cell: senderCell, style: 'text' },
    owner === undefined && { title: 'For', cell: entry => userName(entry.owner) },
    { title: 'Remove', cell: removeButton, style: 'control' },
  ].filter(Boolean), cursor => get('lists', { owner, q, cursor }),
  () => empty(q ? 'No entry matches' : 'No senders are listed'));

  function search(values) {
    q = values.q.trim();
    list.reload();
  }
  return card(title,
    ['An entry decides, whatever the score, and a domain covers its subdomains. Anyone can write ',
      'any address, so an allow entry holds only for mail that is verified, or that comes from ',
      'where that sender’s mail has come from.'],
    addForm(me, owner, tell), outcome,
    form('filters.divided', search,
      h('div.wide', addressField('Search the entries', {
        name: 'q', type: 'search', placeholder: owner === undefined ? 'Sender or user' : 'Sender',
      })),
      h('button', 'Search')),
    list.element);
}

export function listsView(me) {
  return [
    heading('Lists', 'A user’s entry beats their domain’s, and that beats the site’s.'),
    listsCard(me, 'Everyone’s entries'),
  ];
}
