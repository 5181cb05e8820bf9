// What surrounds every view.

import { messageOf } from "../lib/api.js";
import { BoardContext, loadBoard } from "../lib/board.js";
import { entrance } from "../lib/entrance.js";
import { loadsEnded, useLoad } from "../lib/load.js";
import { decoded } from "../lib/names.js";
import { h, useErrorBoundary, useLayoutEffect, useMemo, useRef, useState } from "../lib/preact.js";
import { hasRole, hasRoleEverywhere } from "../lib/rights.js";
import { closeApproval, place } from "../lib/route.js";
import { useStore } from "../lib/store.js";
import { viewOf } from "../views/index.js";
import { ApprovalDialog } from "./approval.js";
import { Chat, SuggestQuestion } from "./chat.js";
import { Icon } from "./icons.js";
import { Failed, Loading, outOfDate } from "./loaded.js";
import { Sidebar } from "./sidebar.js";
import { SignInAgain } from "./sign-in.js";
import { Problem } from "./text.js";
import { clearToasts } from "./toasts.js";

/** @import { Children } from "../lib/preact.js" */

/** A hidden tab only keeps the count in its title right. */
const WHILE_HIDDEN_MS = 15_000;
const LATE = "The daemon has stopped answering.";

/**
 * A view that cannot be drawn says so, and leaves the rest of the page working.
 * @param {{ children?: Children }} props
 */
function ViewFrame({ children }) {
  const [fault] = useErrorBoundary((error) => reportError(error));
  return h("div", { class: "view" }, fault ? h(Failed, { why: `This page has a fault: ${messageOf(fault)}` }) : children);
}

/**
 * Starts each view at its top, or where it was left once its data is here. Gives a ref for what takes the focus.
 * @param {{ scroll: number }} arrival
 */
function useArrival(arrival) {
  const main = useRef(/** @type {HTMLElement | null} */ (null));
  const first = useRef(arrival);
  useLayoutEffect(() => {
    if (arrival === first.current) return;
    let isHere = true;
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
    if (arrival.scroll) loadsEnded().then(() => requestAnimationFrame(() => isHere && scrollTo(0, arrival.scroll)));
    return () => void (isHere = false);
  }, [arrival]);
  return main;
}

export function Shell() {
  const { view: route, approval, arrival } = useStore(place);
  const { problem } = useStore(entrance);
  const { data, error, isLate } = useLoad(loadBoard, [], { whileHiddenMs: WHILE_HIDDEN_MS });
  const outage = error ?? (isLate ? LATE : "");
  const board = useMemo(() => data && { ...data, isOffline: Boolean(outage) }, [data, outage]);
  const [chatOpening, setChatOpening] = useState(/** @type {{ question: string } | undefined} */ (undefined));
  const askButton = useRef(/** @type {HTMLButtonElement | null} */ (null));
  const main = useArrival(arrival);
  const { title, under, Page } = viewOf(route);
  const waiting = board?.approvals.length ?? 0;
  const mayAsk = board && hasRoleEverywhere(board.me, "staff");
  useLayoutEffect(() => void (document.title = `${waiting ? `(${waiting}) ` : ""}${title} · Picket`), [waiting, title]);
  useLayoutEffect(() => clearToasts, []);

  const openChat = (question = "") => setChatOpening({ question });
  function closeChat() {
    setChatOpening(undefined);
    askButton.current?.focus();
  }

  const ask = h(
    "button",
    { key: "ask", ref: askButton, class: "quiet", title: "Ask", "aria-expanded": Boolean(chatOpening), onClick: () => (chatOpening ? closeChat() : openChat()) },
    h(Icon, { name: "chat" }),
    h("span", {}, "Ask"),
  );
  const notices = h(
    "div",
    { class: "notices" },
    board?.status.banner && h("p", { class: "banner" }, board.status.banner),
    board?.me.read_only && hasRole(board.me, "staff") && h("p", { class: "note info row" }, h(SignInAgain)),
    h(Problem, { text: problem }),
    h(Problem, { text: board && outage && outOfDate(outage) }),
  );
  const content = board ? h(Page, { id: Number(route.id), name: decoded(route.id ?? "") }) : outage ? h(Failed, { why: outage }) : h(Loading);
  const shell = h(
    "div",
    { class: "shell" },
    h("button", { class: "skip", onClick: () => main.current?.focus() }, "Skip to the content"),
    h(Sidebar, { here: under, isOffline: Boolean(outage) }, mayAsk && ask),
    h("main", { ref: main, tabIndex: -1, class: board?.isOffline ? "stale" : "" }, notices, h(ViewFrame, { key: `${route.section}/${route.id}` }, content)),
    mayAsk && h(Chat, { opening: chatOpening, onClose: closeChat }),
    h("p", { class: "offscreen", "aria-live": "polite" }, waiting > 0 && `Approvals waiting: ${waiting}`),
    approval !== undefined && h(ApprovalDialog, { key: approval, id: approval, onClose: closeApproval }),
  );
  return h(BoardContext.Provider, { value: board }, h(SuggestQuestion.Provider, { value: openChat }, shell));
}
