import { call } from "../api.js";
import { conversation } from "../conversation.js";
import { correction, editButton } from "../corrections.js";
import { h } from "../dom.js";
import { capitalised, projectName } from "../format.js";
import { live } from "../live.js";
import { ago, badge, meta, pager, receiptSource } from "../parts.js";
import { link, offsetParam } from "../route.js";
import { slotPicture } from "../slot.js";
import { withCode } from "../text.js";

const RECEIPTS = 5;
const SURROUNDING = 5;
const STANDING = ["active", "proposed", "disputed"];

export const factView = (id) => [
  h("a.back", { href: link("facts") }, "← Facts"),
  live(
    () => load(id),
    ({ fact, corrections, slot, receipts }) => [
      summary(fact),
      fact.conflicts_with?.map(rival),
      h("section", h("h2", "Over time"), slotPicture(slot, fact.id)),
      h("section", h("h2", "Receipts"), receipts.map(receiptCard)),
      pager({
        offset: offsetParam(),
        count: receipts.length,
        size: RECEIPTS,
        total: fact.receipts.length,
      }),
      corrections.length > 0 &&
        h("section", h("h2", "Corrections"), h(".card.rows", corrections.map(correctionRow))),
    ],
  ),
];

async function load(id) {
  const [{ fact, corrections }, slot] = await Promise.all([
    call("facts.explain", { id }),
    call("web.slot", { id }),
  ]);
  const shown = fact.receipts.toReversed().slice(offsetParam(), offsetParam() + RECEIPTS);
  return { fact, corrections, slot: slot.facts, receipts: await Promise.all(shown.map(inContext)) };
}

/** Its message may be gone, and then the quote stands alone. */
async function inContext(receipt) {
  const around = { session: receipt.session_id, around: receipt.message_id, limit: SURROUNDING };
  const found =
    receipt.message_id && receipt.session_id && (await call("web.conversation", around));
  const isKept = found && found.messages.some((message) => message.id === receipt.message_id);
  return isKept ? { ...receipt, messages: found.messages } : { ...receipt, message_id: null };
}

function summary(fact) {
  const title = h("h1", withCode(fact.text));
  return h(
    "header.heading",
    title,
    meta(
      badge(fact.status),
      projectName(fact.project),
      fact.predicate.replaceAll("_", " "),
      fact.subject !== "project" && fact.subject,
      fact.time_hint,
      h("code", fact.id.slice(0, 8)),
    ),
    h(".actions", actions(fact, title)),
  );
}

function actions(fact, title) {
  if (fact.status === "forgotten") return correction("Restore", null, "restore", fact, "Restored");
  const stands = STANDING.includes(fact.status);
  return [
    fact.status === "proposed" &&
      correction("Approve", "a", "approve", fact, "Approved", "primary"),
    fact.conflicts_with && correction("Keep this one", "a", "resolve", fact, "Kept", "primary"),
    stands && editButton(fact, title, (edited) => (location.hash = link("facts", edited.id))),
    stands &&
      fact.project &&
      correction("Promote to every project", "p", "promote", fact, "Promoted"),
    correction("Forget", "f", "forget", fact, "Forgotten", "danger"),
  ];
}

const rival = (other) =>
  h(
    "p.notice",
    "In conflict with ",
    h("a", { href: link("facts", other.id) }, withCode(other.text)),
  );

const receiptCard = (receipt) =>
  h(
    ".card.receipt",
    h("header", receiptSource(receipt)),
    receipt.messages
      ? conversation(receipt.messages, { id: receipt.message_id, quote: receipt.quote })
      : h(".quote", h("blockquote", receipt.quote)),
  );

const correctionRow = ({ kind, by, at }) =>
  h(".row.fact", capitalised(kind), meta(by === "user" ? "You" : capitalised(by), ago(at)));
