// Undoes feedback, after showing what that would change.
import { call } from './api.js';
import { h, quoted, replace } from './dom.js';
import { count, plural, userName } from './format.js';
import { badge, button, dialog, form, panel, table, toast } from './widgets.js';

function move({ now, after }) {
  return [badge(now.verdict), ' → ', badge(after.verdict)];
}

function changesTable(me, changes) {
  return h('div.scroll', { tabindex: 0 }, table([
    { title: 'Message', cell: change => quoted(change.subject, '(no subject)'), style: 'text' },
    me.admin && { title: 'For', cell: change => userName(change.user) },
    { title: 'Verdict', cell: move },
  ].filter(Boolean), changes));
}

function preview(me, { entries, rechecked, changes, changed }) {
  return [
    h('p', `This takes back ${plural(entries, 'entry', 'entries')} and rebuilds the model. `,
      'Mail flows meanwhile.', me.admin && ' An undo can itself be undone.'),
    h('p', h('b', `${changed > 0 ? plural(changed, 'verdict') : 'No verdict'} would change`),
      ` in ${me.admin ? plural(rechecked, 'recent message') : 'your recent mail'}.`),
    changes.length > 0 && changesTable(me, changes),
    changes.length < changed && h('p.hint', `The newest ${count(changes.length)} are listed.`),
  ];
}

// `selection` holds the parameters of /v1/undo.
export function previewUndo(me, title, selection, done) {
  dialog(title, close => {
    const cancel = button('Cancel', close);
    const confirm = h('span');
    async function undo() {
      const { entries } = await call('POST', 'undo', { query: selection });
      close();
      toast(`Took back ${plural(entries, 'entry', 'entries')}. The new model is in use.`);
      done();
    }
    return form('stack', undo,
      panel(async () => {
        const trial = await call('POST', 'undo', { query: { ...selection, dry_run: 1 } });
        if (trial.entries === 0) return h('p', 'Nothing that matches is left to undo.');
        replace(confirm, h('button.danger', 'Undo'));
        return preview(me, trial);
      }).element,
      h('div.actions', cancel, confirm));
  });
}
