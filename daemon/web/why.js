// One message, and why it gets its verdict.
import { get } from './api.js';
import { h, quoted, replace } from './dom.js';
import { featuresCard, scoreCard, similarCard, textCard } from './evidence.js';
import { bytes, fullTime, userName } from './format.js';
import { marking } from './marking.js';
import { arrivalReason, presentReason } from './reasons.js';
import { href } from './route.js';
import { senderCard } from './sender.js';
import { labelSource } from './terms.js';
import { badge, card, empty, facts, heading, panel, toast } from './widgets.js';

const ACTIONS = { tag: 'Its subject was tagged', hold: 'It was held', reject: 'It was rejected' };

function verdicts(me, why) {
  const { then, now } = why;
  const differs = now && (!then || now.verdict !== then.verdict || now.rule !== then.rule);
  return [
    then && h('p.reason.then', badge(then.verdict), h('span', arrivalReason(me, why))),
    differs && h('p.reason.now', badge(now.verdict), h('span', presentReason(me, why))),
  ];
}

function heldNotice(me, { scan }) {
  if (!me.admin) return h('p.notice', 'This message was held. Your postmaster can release it.');
  // A client chose the queue id, so only a plain one is offered as part of a command.
  const queueId = /^\w+$/.test(scan.queue_id) ? scan.queue_id : 'QUEUE-ID';
  return h('p.notice', 'This message was held. If it is wanted, mark it as not spam and release ',
    'it: ', h('code', `postsuper -H ${queueId} && postqueue -i ${queueId}`));
}

function recipientList({ id, recipients }) {
  return h('ul.inert', recipients.map(({ user, verdict }) =>
    h('li', h('a', { href: href('mail', { user }, id) }, user), ' ', badge(verdict))));
}

function detailsCard(me, { scan, message, user }) {
  const several = me.admin && scan && scan.recipients.length > 1;
  const messageId = (message || scan).message_id;
  const returnPath = scan && scan.envelope_sender !== scan.sender && scan.envelope_sender;
  return card('Details', null, facts([
    ['Judged for', me.admin && userName(user)],
    ['Recipients', several && recipientList(scan)],
    ['Sent by the login', scan && scan.login],
    ['Action', scan && ACTIONS[scan.action]],
    ['Return path', returnPath && quoted(returnPath)],
    ['Size', message && bytes(message.size)],
    ['Message-ID', messageId && h('code', quoted(messageId))],
    ['Queue id', scan && scan.queue_id && h('code', quoted(scan.queue_id))],
    ['Scan', scan && [h('code', scan.id), `, by ${scan.channel}`]],
  ]));
}

function text(why) {
  return why.now ? textCard(why) : h('div.card', empty('No text was kept',
    'Without it, this message cannot be judged again or marked from here.'));
}

function numbers(me, why) {
  return [scoreCard(why), why.now && [featuresCard(why), similarCard(me, why)]];
}

// `load` asks for the explanation again. `message` has its `id` or its `body`, for marking it.
// `marked` hears the user and each new label.
export function explanation(me, why, load, message, marked = () => {}) {
  const summary = h('div.summary', verdicts(me, why));
  const letter = h('div.text', text(why));
  const figures = h('div', numbers(me, why));
  const sender = senderCard(me, why, refresh);
  let latest = 0;
  async function refresh() {
    const turn = ++latest;
    const fresh = await load();
    if (turn !== latest) return;
    replace(summary, verdicts(me, fresh));
    replace(letter, text(fresh));
    replace(figures, numbers(me, fresh));
    sender.show(fresh);
  }
  const label = why.label && !labelSource(why.label.source).inferred ? why.label.label : null;
  const marks = why.now && marking({ ...message, user: why.user, label }, wanted => {
    marked(why.user, wanted);
    refresh().catch(error => toast(error.message, 'failed'));
  });
  const markFor = me.admin ? `Mark for ${userName(why.user)} as` : 'Mark as';
  return [
    why.held && heldNotice(me, why),
    h('div.card.decision', summary,
      marks && [h('div.correct', h('p.hint', markFor), marks.buttons), marks.note]),
    h('div.columns', sender.element, letter, detailsCard(me, why)),
    h('details.numbers', h('summary', 'The numbers behind the verdict'), figures),
  ];
}

// `back` is the address of the list that it was opened from.
export function scanView(me, { id, user }, back, marked) {
  const load = () => get(`history/${encodeURIComponent(id)}`, { user });
  return [
    h('a.back', { href: back }, '← Back to the list'),
    panel(async () => {
      const why = await load();
      return [
        heading(quoted(why.scan.subject, '(no subject)'), `Arrived ${fullTime(why.scan.time)}`),
        explanation(me, why, load, { id }, marked),
      ];
    }, 'A message').element,
  ];
}
