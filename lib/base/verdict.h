/* The words that all layers share. The numbers are stored: add to them, never renumber. */
#ifndef BASE_VERDICT_H
#define BASE_VERDICT_H
#include <stdbool.h>
#include <stdint.h>

#define USER_SIZE 321 /* of a user's name: the longest address of RFC 5321, and a NUL */

/* What a user says of a message. Feedback with LABEL_NONE takes a label back. */
enum label {
    LABEL_NONE,
    LABEL_HAM,
    LABEL_SPAM,
    LABEL_COUNT
};

/* What chaffd says of it. */
enum verdict {
    VERDICT_HAM,
    VERDICT_UNSURE,
    VERDICT_SPAM,
    VERDICT_COUNT
};

/* What decided the verdict. */
enum rule {
    RULE_THRESHOLD,
    RULE_UNTRAINED,  /* the site has seen too little of one class to call anything spam */
    RULE_CORRECTION, /* a near-copy of a reported message */
    RULE_ALLOW,
    RULE_BLOCK,
    RULE_GTUBE,
    RULE_MAILBOXES,   /* all of several users agree, against the site */
    RULE_UNCONFIRMED, /* so far only one other user has called such mail spam */
    RULE_SENDER,      /* it would be spam from a stranger */
    RULE_UPSTREAM,    /* it is spam only because an earlier filter says so */
    RULE_COUNT
};

/* What the MTA should do, mildest first. */
enum action {
    ACTION_ACCEPT, /* add headers only */
    ACTION_TAG,    /* also tag the Subject */
    ACTION_HOLD,
    ACTION_REJECT,
    ACTION_COUNT
};

/* The way by which a message came. */
enum channel {
    CHANNEL_HTTP,
    CHANNEL_MILTER,
    CHANNEL_SPAMD,
    CHANNEL_RSPAMD,
    CHANNEL_COUNT
};

/* What shows that a message is from its sender, weakest first. */
enum proof {
    PROOF_FAILED,   /* the verifier says that DMARC failed */
    PROOF_CLAIMED,  /* nothing */
    PROOF_FAMILIAR, /* it comes from where this sender's wanted mail has come from */
    PROOF_VERIFIED, /* the verifier gives an aligned pass */
    PROOF_COUNT
};

/* What a score is the sum of. */
enum score_part {
    PART_BAYES,
    PART_PERCEPTRON,
    PART_UNFAMILIAR, /* allows for what the model does not know of the message */
    PART_STARTER,    /* it is like the starter examples of wanted mail */
    PART_PASSAGE,    /* one passage is spam, though the whole is not */
    PART_WITHHELD,   /* takes out what reports taught that must not count for this message */
    PART_PERSONAL,   /* the user's personal model */
    PART_SENDER,     /* the sender's record */
    PART_REPLY,      /* it answers or returns a message that the user sent */
    PART_CAUTION,    /* the model has seen little ham that a person labelled */
    PART_UPSTREAM,   /* an earlier filter found it spam */
    PART_CORRECTION, /* towards the label of similar mail that the user or the admin reported */
    PART_COUNT
};

struct judgement {
    enum verdict verdict;
    enum rule rule;
    enum action action;
    double probability;       /* of spam; 1 or 0 where a list or GTUBE decides */
    double threshold;         /* the probability from which this user calls mail spam */
    double score;             /* the sum of the next three; higher is spammier */
    double bayes, perceptron; /* the site's model: PART_BAYES, and its other parts */
    double personal;          /* the parts from PART_WITHHELD on */
    double parts[PART_COUNT]; /* they add up to `score` too */
};

/* The judgement on SpamAssassin's scale, in tenths of a point: 5.0 or more exactly for spam. */
#define SPAM_POINTS 5.0
double judgement_points(const struct judgement *judgement);

/* 128 bits that name a message's content, or one scan of it. */
struct digest {
    uint8_t bytes[16];
};

extern const char *const label_names[LABEL_COUNT];
extern const char *const verdict_names[VERDICT_COUNT];
extern const char *const rule_names[RULE_COUNT];
extern const char *const proof_names[PROOF_COUNT];
extern const char *const part_names[PART_COUNT];
extern const char *const action_names[ACTION_COUNT];
extern const char *const channel_names[CHANNEL_COUNT];

#define DIGEST_TEXT_SIZE 33

/* Lower-case hex. Returns out. */
const char *digest_format(const struct digest *digest, char out[DIGEST_TEXT_SIZE]);
bool digest_parse(const char *text, struct digest *digest);
bool digest_equal(const struct digest *a, const struct digest *b);
#endif
