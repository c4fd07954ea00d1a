// Who sent a message, what is known of them, and the way to allow or block them.
import { h, quoted, replace } from './dom.js';
import { addEntry } from './lists.js';
import { senderProof, whose } from './terms.js';
import { button, card, facts } from './widgets.js';

// The API's sentences speak of "this user". Those that a user should read otherwise are here.
const OWN_RECORD = {
  junked: 'You last marked this sender’s mail as spam, so it gets no credit.',
  bounce: 'It returns a message that you sent, which counts in its favour.',
  reply: 'It answers a message that you sent, which counts in its favour.',
  correspondent: 'You write to this sender, which counts in its favour.',
  wanted: 'You have marked this sender’s mail as not spam, which counts in its favour.',
};

function record(me, { relation, reason }) {
  if (me.admin) return reason;
  return OWN_RECORD[relation] || reason.replace(/^This user writes/, 'You write');
}

function unprovenNotice(me, { unproven, sender }) {
  return h('p.notice', `${unproven.sender} is on ${whose(me, unproven.owner)} allow list, but `,
    'that does not apply here: ', sender.proof === 'failed' ? 'this message is probably forged.'
      : 'this message is not verified, and where it came from does not show that it is theirs.');
}

function known(me, why) {
  const { message, sender, list } = why;
  const from = why.scan || message;
  const name = (message || from).sender_name;
  const proof = sender && senderProof(sender.proof);
  return [
    h('p.from', name !== '' && h('b', quoted(name)), quoted(from.sender, 'No sender is named')),
    sender && facts([
      ['Proof', [h(proof.alarming ? 'span.tag.alarm' : 'span.tag', proof.title), ' ', proof.about]],
      ['Came from', quoted(sender.origin, 'no known host')],
      ['Record', record(me, sender)],
      ['Listed', list && `${list.sender} is on ${whose(me, list.owner)} ${list.kind} list.`],
    ]),
    why.unproven && unprovenNotice(me, why),
  ];
}

// A block entry holds for the real sender too.
function forgeryWarning({ sender, unproven }) {
  return sender && (sender.proof === 'failed' || unproven)
    && 'This message may be forged. Blocking its address also blocks the real sender’s mail. '
      + 'Marking the message as spam does not.';
}

// `changed` is called after an entry was added. Gives the card, and `show` for a new explanation.
export function senderCard(me, why, changed) {
  const address = (why.message || why.scan).sender;
  const about = h('div.stack');
  const outcome = h('p.outcome', { role: 'status' });
  let latest;
  function show(fresh) {
    latest = fresh;
    replace(about, known(me, fresh));
  }
  async function add(kind) {
    const said = await addEntry(me, { owner: why.user, sender: address, kind },
      kind === 'block' && forgeryWarning(latest));
    if (!said) return;
    replace(outcome, said, ' This does not move the message.');
    await changed();
  }
  show(why);
  const element = card('The sender', null, about, address.includes('@') && [
    h('div.inline.listing', button('Always allow', () => add('allow')),
      button('Block', () => add('block')),
      me.admin && h('span.hint', `for ${why.user || 'the whole site'}`)),
    outcome,
  ]);
  return { element, show };
}
