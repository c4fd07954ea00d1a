// Marks a message as spam or not with one press, says what that did, and takes it back.
import { call } from './api.js';
import { h, replace } from './dom.js';
import { verdictName } from './terms.js';
import { attempt } from './widgets.js';

function effect(label, { verdict }) {
  const outcome = verdict === label
    ? `The filter has learned, and will ${label === 'spam' ? 'catch' : 'accept'} near-copies.`
    : 'But a list entry or another rule outweighs the mark.';
  return `${outcome} This does not move the message: do that in your mail program. `;
}

// The message is named by `id` or given as `body`. `changed` hears each new label, or null.
// Gives the buttons, a line that tells what they did, and `show` for a label given elsewhere.
export function marking({ user, id, body, label }, changed) {
  let current;
  const note = h('p.marked', { role: 'status' });
  // A second press changes nothing, since it is most often the end of a double tap.
  const buttons = ['ham', 'spam'].map(value => h(`button.${value}`, {
    type: 'button', value, onclick: () => value !== current && mark(value, current),
  }, verdictName(value)));
  const group = h('div.marks', { role: 'group', 'aria-label': 'Mark as' }, buttons);

  function show(wanted, earlier = null, answer = null) {
    function takeBack() {
      buttons.find(each => each.value === wanted).focus();
      mark(earlier, null);
    }
    current = wanted;
    for (const each of buttons) each.setAttribute('aria-pressed', String(each.value === wanted));
    if (wanted === null) {
      replace(note, answer && 'The mark is taken back.');
    } else {
      replace(note, h('b', `Marked as ${verdictName(wanted).toLowerCase()}. `),
        answer && effect(wanted, answer),
        h('button.link', { type: 'button', onclick: takeBack }, 'Take back'));
    }
  }

  function mark(wanted, earlier) {
    return attempt(group, async () => {
      const path = `feedback/${wanted || 'forget'}`;
      show(wanted, earlier, await call('POST', path, { query: { user, id }, body }));
      changed(wanted);
    });
  }

  show(label);
  return { buttons: group, note, show };
}
