// Undoes feedback, after saying whose, which and when, and showing what that would change.
import { call } from './api.js';
import { h, quoted, replace } from './dom.js';
import { count, plural, userName } from './format.js';
import { labelSource } from './terms.js';
import { badge, checkbox, dialog, facts, form, panel, table, toast } from './widgets.js';

function move({ now, after }) {
  return [badge(now.verdict), ' → ', badge(after.verdict)];
}

function changesTable(me, changes) {
  return h('div.scroll', { tabindex: 0, role: 'group', 'aria-label': 'Changes' }, table([
    { title: 'Message', cell: change => quoted(change.subject, '(no subject)'), style: 'text' },
    me.admin && { title: 'For', cell: change => userName(change.user) },
    { title: 'Verdict', cell: move },
  ].filter(Boolean), changes));
}

function preview(me, { entries, rechecked, changes, changed }) {
  return [
    h('p', `This takes back ${plural(entries, 'entry', 'entries')}, and the filter relearns. `,
      'Mail flows meanwhile. ', me.admin ? 'An undo can itself be undone.'
        : 'Only your postmaster can undo an undo.'),
    h('p', h('b', `${changed > 0 ? plural(changed, 'verdict') : 'No verdict'} would change`),
      ` in ${me.admin ? plural(rechecked, 'recent message') : 'your recent mail'}.`),
    changes.length > 0 && changesTable(me, changes),
    changes.length < changed && h('p.hint', `The newest ${count(changes.length)} are listed.`),
  ];
}

function sourceBoxes({ sources, spared }, onchange) {
  return Object.keys(sources).filter(name => sources[name] + spared[name] > 0).map(name =>
    checkbox(`${labelSource(name).title}: ${count(sources[name] + spared[name])}`,
      { name: 'source', value: name, checked: sources[name] > 0, onchange }));
}

// `selection` holds the parameters of /v1/undo, and `whose`, `what` and `when` say them in words.
// Without `what`, the reader chooses among the sources that match.
export function previewUndo(me, { title, selection, whose, what, when }, done) {
  dialog(title, close => {
    const owner = h('span', whose);
    const choice = h('div.choice', { role: 'group', 'aria-label': 'What to undo' });
    const cancel = h('button', { type: 'button', onclick: close, autofocus: true }, 'Cancel');
    const confirm = h('button.danger', { hidden: true }, 'Undo');
    const progress = h('p.notice', { role: 'status' });
    let query = selection;
    let last = Promise.resolve();

    async function tryOut() {
      const asked = query;
      confirm.hidden = true;
      if (asked.source === '') return h('p', 'Tick what to undo.');
      // Each dry run costs a rebuild, so quick ticks do not start several at once.
      last = last.catch(() => {})
        .then(() => call('POST', 'undo', { query: { ...asked, dry_run: 1 } }));
      const trial = await last;
      if (me.admin && trial.user) replace(owner, trial.user);
      if (choice.childElementCount === 0) replace(choice, sourceBoxes(trial, choose));
      if (asked === query) confirm.hidden = trial.entries === 0;
      if (trial.entries > 0) return preview(me, trial);
      return h('p', choice.childElementCount > 0 ? 'Tick what to undo.'
        : 'Nothing that matches is left to undo.');
    }
    const trial = panel(tryOut);
    function choose() {
      const ticked = [...choice.querySelectorAll(':checked')].map(box => box.value);
      query = { ...selection, source: ticked.join(',') };
      trial.reload();
    }

    function showRunning(running) {
      replace(cancel, running ? 'Close' : 'Cancel');
      replace(progress, running
        && 'The undo is under way and cannot be stopped. It goes on if you close this.');
      for (const box of choice.querySelectorAll('input')) box.disabled = running;
    }
    async function undo() {
      if (confirm.hidden) return;
      showRunning(true);
      try {
        const { entries } = await call('POST', 'undo', { query });
        close();
        toast(`Took back ${plural(entries, 'entry', 'entries')}. The filter has relearned.`);
      } catch (error) {
        if (cancel.isConnected) throw error;
        toast(error.message, 'failed');
      } finally {
        showRunning(false);
        done();
      }
    }
    return form('stack', undo, facts([['Whose', owner], ['What', what || choice], ['When', when]]),
      trial.element, progress, h('div.actions', cancel, confirm));
  });
}
