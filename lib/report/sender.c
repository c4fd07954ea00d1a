/* Says what is known of a sender, in words. */
#include "report/parts.h"

static const struct {
    const char *name, *sentence;
} relations[RELATION_COUNT] = {
    [RELATION_JUNKED] = { "junked", "This user last marked the sender's mail as spam, so it gets "
                                    "no credit." },
    [RELATION_BOUNCE] = { "bounce",
                          "It returns a message that this user sent, which counts in its favour." },
    [RELATION_REPLY] = { "reply",
                         "It answers a message that this user sent, which counts in its favour." },
    [RELATION_CORRESPONDENT] = { "correspondent",
                                 "This user writes to the sender, which counts in its favour." },
    [RELATION_WANTED] = { "wanted", "This user has marked the sender's mail as wanted, which "
                                    "counts in its favour." },
    [RELATION_SITE] = { "site", NULL },
    [RELATION_NONE] = { "none", "Nothing is known for or against the sender." },
};

static json_t *relation_sentence(const struct sender_evidence *evidence)
{
    if (evidence->relation == RELATION_SITE)
        return json_string(evidence->score < 0   ? "Several other users want the sender's mail."
                           : evidence->score > 0 ? "Several other users junk the sender's mail."
                                                 : "Other users disagree about the sender's mail.");
    if (evidence->relation == RELATION_NONE && evidence->shared_origin)
        return json_string("Nearly all mail comes through the same gateway, so that does not show "
                           "who sent this message, and it gets no credit.");
    if (evidence->relation == RELATION_NONE && evidence->written_to)
        return json_string("This user writes to that address, but nothing shows that this message "
                           "is really from it, so it gets no credit.");
    return json_string(relations[evidence->relation].sentence);
}

static const char *why_unproven(const struct sender_evidence *evidence)
{
    if (evidence->proof == PROOF_FAILED)
        return "this message failed DMARC";
    if (evidence->shared_origin)
        return "this message is not verified, and came through the gateway that nearly all mail "
               "does";
    if (evidence->relation == RELATION_JUNKED)
        return "this message is not verified, and such mail of that sender was marked as spam";
    return "this message is not verified, and is not from where that sender's mail has come from";
}

static json_t *unproven_json(const struct explanation *explanation)
{
    const char *owner = explanation->unproven_owner;
    if (explanation->unproven_sender[0] == '\0' || explanation->judgement.rule == RULE_ALLOW)
        return json_null();
    json_t *reason = json_sprintf(
        "%s is on the allow list of %s, but that does not apply: %s.", explanation->unproven_sender,
        owner[0] != '\0' ? owner : "the site", why_unproven(&explanation->sender));
    return json_pack("{so so so}", "owner", report_text(owner), "sender",
                     report_text(explanation->unproven_sender), "reason", reason);
}

json_t *sender_json(const struct explanation *explanation)
{
    const struct sender_evidence *evidence = &explanation->sender;
    return json_pack("{s{so so ss ss so} so}", "sender", "address",
                     report_text(explanation->from.address), "origin",
                     report_text(explanation->from.origin), "proof", proof_names[evidence->proof],
                     "relation", relations[evidence->relation].name, "reason",
                     relation_sentence(evidence), "unproven", unproven_json(explanation));
}

static json_t *waiting_note(const struct added_entry *added)
{
    if (added->shared_origin)
        return json_sprintf("Mail from %s comes through the same gateway as nearly all other mail, "
                            "so chaffd cannot tell that sender from a forger. The entry applies "
                            "once the gateway names its clients in a Received field.",
                            added->sender);
    return json_sprintf("No recent mail from %s was found outside Junk, and no verifier is set, "
                        "so chaffd cannot yet tell that sender from a forger. The entry applies "
                        "once a message of theirs has been marked as not spam.",
                        added->sender);
}

json_t *report_added_entry(const struct added_entry *added)
{
    json_t *note = added->waits ? waiting_note(added) : json_null();
    return report_merge(report_list_entry(&added->entry), json_pack("{so}", "note", note));
}
