// What the API's names mean to a reader. A name that a table lacks is still shown, made legible.
import { capital } from './format.js';

function legible(name) {
  return capital(name.replace(/_/g, ' '));
}

export const VERDICTS = { spam: 'Spam', unsure: 'Unsure', ham: 'Not spam' };

export function verdictName(verdict) {
  return VERDICTS[verdict] || legible(verdict);
}

// The parts of a score. `spam` and `ham` end "... because", where the part weighs most.
const PARTS = {
  bayes: {
    title: 'Bayes',
    about: 'How often its words, links and headers were seen in the site’s spam and wanted mail.',
  },
  perceptron: {
    title: 'Perceptron',
    about: 'The same evidence, weighed by a learner that adjusts to its mistakes.',
  },
  passage: {
    title: 'One passage',
    about: 'One passage reads as spam, whatever other text surrounds it.',
    spam: 'one passage in it reads as spam',
  },
  starter: {
    title: 'Starter examples',
    about: 'It is like the receipts, notices and letters that chaffd knows from the start.',
    ham: 'it is like ordinary receipts, notices or letters',
  },
  unfamiliar: {
    title: 'Unfamiliar words',
    about: 'Makes the score less sure where much of the message is new to the filter.',
    ham: 'too much of it is new to the filter to call it spam',
  },
  withheld: {
    title: 'Reports left out',
    about: 'Takes out reports that nobody has confirmed, or where one message may be a forgery.',
    spam: 'it does not come from where the mail that was rescued came from',
    ham: 'the spam reports against such mail do not count for it',
  },
  personal_model: {
    title: 'Personal model',
    about: 'What this mailbox’s own reports and imported mail have taught.',
    spam: 'it is like this mailbox’s earlier spam',
    ham: 'it is like this mailbox’s earlier wanted mail',
  },
  sender: {
    title: 'Sender’s record',
    about: 'Whether this mailbox writes to the sender, and how their mail has been marked.',
    spam: 'other people here mark this sender’s mail as spam',
    ham: 'its sender has a good record',
  },
  reply: {
    title: 'Reply',
    about: 'It answers or returns a message that was sent from this mailbox.',
    ham: 'it answers a message that was sent from this mailbox',
  },
  caution: {
    title: 'Caution',
    about: 'Lowers the score while the filter has seen little mail that a person marked as wanted.',
    ham: 'the filter is still new here, and takes care',
  },
  upstream: {
    title: 'Earlier filter',
    about: 'Another spam filter on this server looked at it first, and called it spam.',
    spam: 'another filter on this server called it spam',
  },
  correction: {
    title: 'Similar marked mail',
    about: 'Moves it towards a similar message that this mailbox or the postmaster marked.',
    spam: 'a similar message was marked as spam',
    ham: 'a similar message was marked as not spam',
  },
};

export function scorePart(name) {
  const title = legible(name);
  return {
    title,
    spam: `of the part of its score named “${title}”`,
    ham: `of the part of its score named “${title}”`,
    ...PARTS[name],
  };
}

// Where labels come from. `how` stands under an entry. An `inferred` label is nobody's mark.
// An undo of all that matches selects the `reported` ones until it is told otherwise.
export const SOURCES = {
  report: { title: 'Reports', how: 'reported', reported: true },
  implied: { title: 'Implied by a move', how: 'implied by a move', reported: true },
  import: { title: 'Imported mail', how: 'imported' },
  silence: { title: 'Learned from silence', how: 'learned from silence', inferred: true },
  upstream: { title: 'From the earlier filter', how: 'found by another filter', inferred: true },
  trap: { title: 'From traps', how: 'sent to a trap', inferred: true },
};

export function labelSource(name) {
  return SOURCES[name] || { title: legible(name), how: `from ${legible(name).toLowerCase()}` };
}

// What shows that a message is from its sender.
const PROOFS = {
  verified: { title: 'Verified', about: 'The sender’s domain vouches for this message.' },
  familiar: {
    title: 'Familiar', about: 'It came from where this sender’s wanted mail comes from.',
  },
  claimed: {
    title: 'Not proved', about: 'Nothing shows who really sent it. Anyone can write any address.',
  },
  failed: {
    title: 'Probably forged',
    about: 'It failed the check (DMARC) that the sender’s domain asks for.',
    alarming: true,
  },
};

export function senderProof(name) {
  return PROOFS[name] || { title: legible(name) };
}

// "your", "the site’s", "example.org’s" or "ann@example.org’s".
export function whose(me, owner) {
  if (owner === '') return 'the site’s';
  return owner === me.user ? 'your' : `${owner.replace(/^@/, '')}’s`;
}
