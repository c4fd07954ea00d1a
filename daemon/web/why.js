// One message, and why it gets its verdict.
import { get } from './api.js';
import { h, quoted, replace } from './dom.js';
import { featuresCard, sharesCard, similarCard, textCard } from './evidence.js';
import { bytes, fullTime, percent, signed, userName } from './format.js';
import { marking } from './marking.js';
import { href } from './route.js';
import { badge, card, empty, facts, heading, panel, toast } from './widgets.js';

const ACTIONS = { accept: 'Accept', tag: 'Tag the subject', hold: 'Hold', reject: 'Reject' };

function moment(name, judgement) {
  return judgement && h('div.moment', h('h3', name),
    h('p', badge(judgement.verdict), h('b', percent(judgement.probability))),
    h('p.hint', `Score ${signed(judgement.score)}`));
}

function verdicts(why) {
  return [
    h('div.moments', moment('On arrival', why.then), moment('Now', why.now)),
    h('p.reason', why.reason),
  ];
}

function heldNotice(me, { scan }) {
  if (!me.admin) return h('p.notice', 'This message was held. Your postmaster can release it.');
  // A client chose the queue id, so only a plain one is offered as part of a command.
  const queueId = /^\w+$/.test(scan.queue_id) ? scan.queue_id : 'QUEUE-ID';
  return h('p.notice', 'This message was held. If it is wanted, mark it as ham and release it: ',
    h('code', `postsuper -H ${queueId} && postqueue -i ${queueId}`));
}

function recipientList({ id, recipients }) {
  return h('ul.inert', recipients.map(({ user, verdict }) =>
    h('li', h('a', { href: href('mail', { user }, id) }, user), ' ', badge(verdict))));
}

function detailsCard(me, { scan, message, user }) {
  const several = me.admin && scan && scan.recipients.length > 1;
  const messageId = (message || scan).message_id;
  return card('Details', null, facts([
    ['Judged for', me.admin && userName(user)],
    ['Recipients', several && recipientList(scan)],
    ['Arrived', scan && `${fullTime(scan.time)}, by ${scan.channel}`],
    ['Action', scan && ACTIONS[scan.action]],
    ['Sender', message && (message.authenticated ? 'Authenticated' : 'Not authenticated')],
    ['Size', message && bytes(message.size)],
    ['Message-ID', messageId && h('code', quoted(messageId))],
    ['Queue id', scan && scan.queue_id && h('code', quoted(scan.queue_id))],
    ['Scan id', scan && h('code', scan.id)],
  ]));
}

function evidence(me, why) {
  if (!why.now) {
    return [
      h('div', h('div.card', empty('No text was kept',
        'Without it, this message cannot be judged again or marked from here.'))),
      h('div', sharesCard(why.then), detailsCard(me, why)),
    ];
  }
  return [
    h('div', textCard(why), featuresCard(why)),
    h('div', sharesCard(why.now), similarCard(me, why), detailsCard(me, why)),
  ];
}

// `load` asks for the explanation again. `message` has its `id` or its `body`, for marking it.
export function explanation(me, why, load, message) {
  const summary = h('div.summary', verdicts(why));
  const columns = h('div.columns', evidence(me, why));
  let latest = 0;
  async function refresh() {
    const turn = ++latest;
    const fresh = await load();
    if (turn !== latest) return;
    replace(summary, verdicts(fresh));
    replace(columns, evidence(me, fresh));
  }
  const label = why.label && why.label.source !== 'silence' ? why.label.label : null;
  const marks = why.now && marking({ ...message, user: why.user, label },
    () => refresh().catch(error => toast(error.message, 'failed')));
  const markFor = me.admin ? `Mark for ${userName(why.user)} as` : 'Mark as';
  return [
    why.held && heldNotice(me, why),
    h('section.card.decision', summary,
      marks && h('div.correct', h('h3', markFor), marks.buttons, marks.note)),
    columns,
  ];
}

function sender({ scan, message }) {
  const name = message && message.sender_name;
  return ['From ', name && [quoted(name), ' · '], quoted(scan.sender, 'an unknown sender')];
}

export function scanView(me, id, user) {
  const load = () => get(`history/${encodeURIComponent(id)}`, { user });
  return [
    h('a.back', { href: href('mail') }, '← All mail'),
    panel(async () => {
      const why = await load();
      return [
        heading(quoted(why.scan.subject, '(no subject)'), sender(why)),
        explanation(me, why, load, { id }),
      ];
    }).element,
  ];
}
