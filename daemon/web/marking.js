// Marks a message as ham or spam with one click, shows the score move, and takes that back.
import { call } from './api.js';
import { h, replace } from './dom.js';
import { capital, signed } from './format.js';
import { attempt } from './widgets.js';

// The message is named by `id` or given as `body`. `changed` hears each answer of the API.
// Gives the buttons, and a line that tells what they did.
export function marking({ user, id, body, label }, changed) {
  let current = label;
  const note = h('p.moved', { role: 'status' });
  const buttons = ['ham', 'spam'].map(value => h(`button.${value}`, {
    type: 'button', value, onclick: () => mark(current === value ? null : value, true),
  }, capital(value)));
  const group = h('div.marks', { role: 'group', 'aria-label': 'Mark as' }, buttons);

  function showLabel() {
    for (const each of buttons) {
      const pressed = each.value === current;
      each.setAttribute('aria-pressed', String(pressed));
      each.title = pressed ? `Marked as ${each.value}. Press to unmark.` : `Mark as ${each.value}`;
    }
  }

  function showMove(wanted, { before, after }, revocable) {
    const earlier = current;
    function takeBack() {
      buttons.find(each => each.value === wanted).focus();
      mark(earlier, false);
    }
    current = wanted;
    showLabel();
    replace(note, revocable ? `Marked as ${wanted}. ` : 'Taken back. ',
      'Score ', h('b', signed(before), ' → ', signed(after)), ' ',
      revocable && h('button.link', { type: 'button', onclick: takeBack }, 'Take back'));
  }

  function mark(wanted, revocable) {
    return attempt(group, async () => {
      const answer = await call('POST', `feedback/${wanted || 'forget'}`, {
        query: { user, id }, body,
      });
      showMove(wanted, answer, revocable && wanted !== null);
      changed(answer);
    });
  }

  showLabel();
  return { buttons: group, note };
}
