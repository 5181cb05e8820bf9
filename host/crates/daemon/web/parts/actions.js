// Buttons and forms that ask the daemon for something, and say what it answered.

import { hasStatus, messageOf } from "../lib/api.js";
import { sentence } from "../lib/format.js";
import { reloadAll } from "../lib/load.js";
import { h, useLayoutEffect, useRef, useState } from "../lib/preact.js";
import { ChangeButton } from "./buttons.js";
import { Confirmation } from "./dialog.js";
import { Problem } from "./text.js";
import { toast, toastFailure } from "./toasts.js";

/** @import { Children } from "../lib/preact.js" */
/** @import { Toast } from "./toasts.js" */

const UNANSWERED = "The daemon does not answer, so this may or may not have happened.";

/**
 * Does one piece of work at a time, and is busy until the page shows its effect. If the work fails, `error`
 * says why, or a toast does if the component has gone.
 */
export function useAction() {
  const [state, setState] = useState({ isBusy: false, error: "" });
  const life = useRef({ isBusy: false, isShown: true }).current;
  useLayoutEffect(() => () => void (life.isShown = false), []);

  /** @param {() => Promise<unknown>} work */
  async function perform(work) {
    if (life.isBusy) return;
    life.isBusy = true;
    setState({ isBusy: true, error: "" });
    const error = await work().then(() => "", (failure) => (hasStatus(failure, 0) ? UNANSWERED : sentence(messageOf(failure))));
    if (error && !life.isShown) toast({ tone: "bad", text: error });
    setState({ isBusy: true, error });
    await reloadAll();
    life.isBusy = false;
    setState({ isBusy: false, error });
  }
  return { ...state, perform };
}

/**
 * `report` words the daemon's answer, and must claim no more than that shows. With `confirm`, the button asks first.
 * @template Answer
 * @typedef {{
 *   change: string, label: string, run: () => Promise<Answer>, report?: (answer: Answer) => Toast,
 *   confirm?: { title: string, text: string }, style?: string,
 * }} ActionProps
 */

/** @param {ActionProps<any>} props */
function ActionButton({ change, label, run, report, confirm, style }) {
  const { isBusy, perform } = useAction();
  const [isAsking, setAsking] = useState(false);
  const act = () => perform(() => run().then((answer) => report && toast(report(answer)), (error) => toastFailure(label, error)));
  return [
    h(ChangeButton, { change, style, isBusy, onPress: confirm ? () => setAsking(true) : act }, label),
    confirm && isAsking && h(Confirmation, { ...confirm, change, label, onConfirm: act, onClose: () => setAsking(false) }),
  ];
}

/**
 * This is a function, since `h` cannot carry the answer's type from `run` to `report`. Its key keeps one
 * button from inheriting another's focus or open question.
 * @template Answer
 * @param {ActionProps<Answer>} props
 */
export function actionButton(props) {
  return h(ActionButton, { key: props.label, ...props });
}

/**
 * `beside` goes next to the button. What was typed stays if `run` fails.
 * @param {{ change: string, label: string, run: () => Promise<unknown>, beside?: Children, children?: Children }} props
 */
export function ActionForm({ change, label, run, beside, children }) {
  const { isBusy, error, perform } = useAction();
  /** @param {Event} event */
  function onSubmit(event) {
    event.preventDefault();
    perform(run);
  }
  return h(
    "form",
    { class: "stack", onSubmit },
    children,
    h("div", { class: "row" }, h(ChangeButton, { change, style: "primary", isBusy }, label), beside),
    h(Problem, { text: error }),
  );
}
