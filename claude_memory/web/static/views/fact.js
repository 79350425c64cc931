import { call } from "../api.js";
import { conversation } from "../conversation.js";
import { action, change, correct, correction, editable } from "../corrections.js";
import { h } from "../dom.js";
import { capitalised } from "../format.js";
import { projectName } from "../frame.js";
import { live } from "../live.js";
import {
  ago,
  authorOf,
  backLink,
  badge,
  meta,
  notice,
  optionsOf,
  pager,
  receiptSource,
  WEIGHTS,
} from "../parts.js";
import { link, offsetParam } from "../route.js";
import { slotPicture } from "../slot.js";
import { withCode } from "../text.js";

const RECEIPTS = 5;
const SURROUNDING = 5;
const STANDING = ["active", "proposed", "disputed"];

export const factView = (id) => [
  backLink("facts"),
  live(
    () => load(id),
    ({ fact, corrections, slot, receipts, sharing }) => [
      summary(fact, sharing),
      fact.outdated && notice(`It may be outdated: ${fact.outdated}.`),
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
  const [{ fact, corrections }, slot, sharing] = await Promise.all([
    call("facts.explain", { id }),
    call("web.slot", { id }),
    call("team.sharing", { id }),
  ]);
  const shown = fact.receipts.toReversed().slice(offsetParam(), offsetParam() + RECEIPTS);
  const receipts = await Promise.all(shown.map(inContext));
  return { fact, corrections, slot: slot.facts, receipts, sharing };
}

/** Its message may be gone, and then the quote stands alone. */
async function inContext(receipt) {
  const around = { session: receipt.session_id, around: receipt.message_id, limit: SURROUNDING };
  const found =
    receipt.message_id && receipt.session_id && (await call("web.conversation", around));
  const isKept = found && found.messages.some((message) => message.id === receipt.message_id);
  return isKept ? { ...receipt, messages: found.messages } : { ...receipt, message_id: null };
}

function summary(fact, sharing) {
  document.title = `${fact.text} · claude-memory`;
  const open = (edited) => edited.id === fact.id || (location.hash = link("facts", edited.id));
  const [title, edit] = editable(fact, h("h1", withCode(fact.text)), open);
  const occasions = Object.values(fact.when).flat();
  return h(
    "header.heading",
    title,
    fact.reason && h("p", "Why: ", withCode(fact.reason)),
    occasions.length > 0 &&
      h(
        "p",
        "Comes up with ",
        occasions.map((text) => [h("code", text), " "]),
      ),
    meta(
      badge(fact.status),
      authorOf(fact),
      sharing.shared && badge("shared", "active"),
      fact.private && badge("private", "quiet"),
      projectName(fact.project),
      fact.predicate.replaceAll("_", " "),
      fact.subject !== "project" && fact.subject,
      fact.time_hint,
      h("code", fact.id.slice(0, 8)),
    ),
    h(".actions", actions(fact, edit, sharing)),
  );
}

function weightMenu(fact) {
  const onchange = ({ target }) => {
    const weight = Number(target.value);
    change(`Set the weight to ${weight}`, () => correct("edit", { id: fact.id, weight }));
  };
  return h("select", { "aria-label": "Weight", onchange }, optionsOf(WEIGHTS, `${fact.weight}`));
}

function actions(fact, edit, sharing) {
  if (fact.status === "forgotten") return correction("Restore", null, "restore", fact, "Restored");
  const isYours = STANDING.includes(fact.status) && !fact.author;
  return [
    (fact.status === "proposed" || Boolean(fact.outdated)) &&
      correction("Approve", "a", "approve", fact, "Approved", "primary"),
    fact.conflicts_with && correction("Keep this one", "a", "resolve", fact, "Kept", "primary"),
    isYours && [edit, weightMenu(fact)],
    isYours &&
      fact.project &&
      correction("Promote to every project", "p", "promote", fact, "Promoted"),
    sharing.possible && shareButton(fact, sharing.shared),
    isYours && privacy(fact),
    correction("Forget", "f", "forget", fact, "Forgotten", "danger"),
  ];
}

function shareButton(fact, isShared) {
  const setShared = (wanted) => call(wanted ? "team.share" : "team.unshare", { ids: [fact.id] });
  const work = async () => (await setShared(!isShared), () => setShared(isShared));
  return isShared
    ? action("Unshare", null, `Taken back from the team: ${fact.text}`, work)
    : action("Share with the team", null, `Shared: ${fact.text}`, work);
}

const privacy = (fact) =>
  fact.private
    ? correction("Remove the private mark", null, "unmark_private", fact, "No longer private")
    : fact.project && correction("Mark private", null, "mark_private", fact, "Marked private");

const rival = (other) =>
  h(
    "p.notice",
    "In conflict with ",
    h("a", { href: link("facts", other.id) }, withCode(other.text)),
    other.author && `, from ${other.author}`,
  );

const receiptCard = (receipt) =>
  h(
    ".card.receipt",
    h("header", receiptSource(receipt)),
    receipt.messages
      ? conversation(receipt.messages, { id: receipt.message_id, quote: receipt.quote })
      : !receipt.author && h(".quote", h("blockquote", receipt.quote)),
  );

const correctionRow = ({ kind, by, at }) =>
  h(".row.fact", capitalised(kind), meta(by === "user" ? "You" : capitalised(by), ago(at)));
