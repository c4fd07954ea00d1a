// Explains a message that is pasted, dropped or picked as a file.
import { call } from './api.js';
import { h, quoted, replace } from './dom.js';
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
    name: 'user', size: 24, placeholder: 'Its recipient, or the site', autocapitalize: 'off',
  });
  const text = h('textarea', {
    name: 'raw', rows: 8, required: true, spellcheck: 'false',
    placeholder: 'Paste the whole message with its header, or drop an .eml file here.',
  });

  // A file goes as it is: reading it as text would change bytes that are not UTF-8.
  function explain(body) {
    const query = { user: user.value.trim() };
    const load = () => call('POST', 'explain', { query, body });
    replace(result, panel(async () => {
      const why = await load();
      return [
        h('h2.result', quoted(why.message.subject, '(no subject)')),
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
    dropZone(form('stack', ({ raw }) => explain(raw),
      field('Message', text),
      h('div.inline', field('Judge for', user), h('button.primary', 'Explain'),
        button('Choose a file…', () => picker.click()), picker)), explain),
    result,
  ];
}
