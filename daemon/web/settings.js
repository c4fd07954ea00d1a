// One mailbox's settings, as its owner and the postmaster both see them.
import { call, download, get, userPath } from './api.js';
import { h, replace } from './dom.js';
import { exactPercent } from './format.js';
import { listsCard } from './lists.js';
import { button, card, field, form, heading, panel, toast } from './widgets.js';

// `inForce` is the account's threshold, or else the site's.
export function thresholdCard({ user, threshold }, inForce) {
  const input = h('input', {
    name: 'percent', type: 'number', min: 1, max: 100, step: 'any', required: true,
  });
  const status = h('p.hint');
  function show(own, value) {
    input.value = exactPercent(value);
    replace(status, own ? 'This is the mailbox’s own.' : 'This is the site’s threshold.');
  }
  async function save(wanted) {
    await call('PATCH', userPath(user), { json: { threshold: wanted } });
    const { thresholds } = await get('stats', { user, days: 1 });
    show(wanted !== null, thresholds.spam);
    toast(`Mail is now spam from ${exactPercent(thresholds.spam)}%.`);
  }
  show(threshold !== null, inForce);
  return card('Threshold',
    'Lower catches more spam. Higher makes it rarer for wanted mail to be called spam.',
    form('stack', ({ percent }) => save(Number((percent / 100).toPrecision(12))),
      h('div.inline', field('Spam from a probability of (%)', input),
        h('button.primary', 'Save'), button('Use the site’s', () => save(null))),
      status));
}

export function exportButton(user) {
  return button('Export as JSON', () => download(userPath(user, '/export'),
    `chaffd-${user}-${new Date().toISOString().slice(0, 10)}.json`));
}

export function settingsView(me) {
  const { user } = me;
  return [
    heading('Settings', `These apply to ${user} alone.`),
    panel(async () => {
      const [account, stats] = await Promise.all([get(userPath(user)), get('stats', { days: 1 })]);
      return thresholdCard(account, stats.thresholds.spam);
    }).element,
    listsCard(me, 'Allowed and blocked senders', user),
    card('Your data', 'chaffd keeps your settings, your reports and your recent mail.',
      h('div.inline', exportButton(user))),
  ];
}
