// Telling the user: passing notices, lasting banners, and the messages that stand in for an empty, loading or failed view.

import { byId, html, icon } from "./dom.js";

const SHOWN_MILLISECONDS = { note: 4000, failure: 12000 };
const notices = byId("notices");

export function notify(text, kind = "note") {
  const close = html(
    "button",
    { class: "quiet", "aria-label": "Dismiss", click: () => notice.remove() },
    icon("close"),
  );
  const role = kind === "failure" ? "alert" : undefined;
  const notice = html("div", { class: `notice ${kind}`, role }, html("span", {}, text), close);
  // An open dialog would cover it.
  ([...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body).append(notices);
  for (const earlier of [...notices.children]) if (earlier.textContent === text) earlier.remove();
  notices.append(notice);
  setTimeout(() => notice.remove(), SHOWN_MILLISECONDS[kind]);
}

// A notice outlasts the dialog that it was shown in.
document.addEventListener("close", ({ target }) => target.contains(notices) && document.body.append(notices), true);

export const complain = (error) => notify(error.message, "failure");

/** With no text the banner goes. `actions` maps each button's label to what it does. */
export function showBanner(id, text, actions = {}) {
  const [banner, says] = [byId(id), `${text} ${Object.keys(actions)}`];
  banner.hidden = !text;
  if (!text || banner.dataset.says === says) return;
  banner.dataset.says = says;
  const buttons = Object.entries(actions).map(([label, click]) => html("button", { click }, label));
  banner.replaceChildren(html("span", {}, text), ...buttons);
}

/** Shows a form's error, or with no text hides it. */
export function showTrouble(id, text) {
  Object.assign(byId(id), { hidden: !text, textContent: text ?? "" });
}

/** With no title the message goes. `actions` maps each button's label to what it does. */
export function showMessage(place, { sign, title, text, actions = {} } = {}) {
  if (place.dataset.says === `${title}${text}`) return;
  place.dataset.says = `${title}${text}`;
  if (!title) return place.replaceChildren();
  const buttons = Object.entries(actions).map(([label, click], order) =>
    html("button", { class: order ? undefined : "primary", click }, label),
  );
  place.replaceChildren(
    sign ? icon(sign) : html("div", { class: "spinner" }),
    html("h2", { role: "status" }, title),
    html("p", {}, text),
    html("div", { class: "row" }, ...buttons),
  );
}
