// Explains a message that is pasted, dropped or picked as a file.
import { call } from './api.js';
import { h, quoted, replace } from './dom.js';
import { userName } from './format.js';
import { pastedMessage } from './pasted.js';
import { explanation } from './why.js';
import { button, field, form, heading, panel } from './widgets.js';

function dropZone(content, take) {
  const zone = h('div.card.drop', {
    ondragover: event => {
      event.preventDefault();
      zone.classList.add('over');
    },
    ondragleave: () => zone.classList.remove('over'),
    ondrop: event => {
      zone.classList.remove('over');
      if (event.dataTransfer.files.length === 0) return;
      event.preventDefault();
      take(event.dataTransfer.files[0]);
    },
  }, content);
  return zone;
}

export function inspectView(me) {
  const result = h('div');
  const user = h('input', {
    name: 'user', size: 24, placeholder: 'Its recipient', autocapitalize: 'off',
  });
  const text = h('textarea', {
    name: 'raw', rows: 8, required: true, spellcheck: 'false',
    placeholder: 'Paste the whole message with its header, or drop an .eml file here.',
  });

  // A file goes as it is: reading it as text would change bytes that are not UTF-8.
  function explain(body, forSite = false) {
    const query = { user: user.value.trim() };
    const load = () => call('POST', 'explain', { query, body });
    replace(result, panel(async () => {
      let why = await load();
      const guessed = !why.user && why.addressee && !forSite;
      if (guessed) {
        query.user = why.addressee;
        why = await load();
      }
      return [
        h('h2.result', quoted(why.message.subject, '(no subject)')),
        h('p.judged', `Judged for ${userName(why.user)}`, guessed ? [', whom it is addressed to. ',
          button('Judge it for the site', () => explain(body, true), 'link')] : '.'),
        explanation(me, why, load, { body }),
      ];
    }).element);
  }
  const picker = h('input', {
    type: 'file',
    hidden: true,
    onchange: () => {
      if (picker.files.length > 0) explain(picker.files[0]);
      picker.value = '';
    },
  });

  return [
    heading('Inspect a message', 'Nothing is recorded or learned unless you mark it.'),
    dropZone(form('stack', () => explain(pastedMessage(text.value)),
      field('Message', text),
      h('div.inline', field('Judge for', user), h('button.primary', 'Explain'),
        button('Choose a file…', () => picker.click()), picker)), explain),
    result,
  ];
}
