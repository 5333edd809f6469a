// Handing over the ids that were marked right.

import { byId, counted, html } from "../dom.js";
import { notify } from "../notices.js";

const FORMULA = /^\s*[=+\-@＝＋－＠]/; // a spreadsheet would run such a cell, quoted or not

const cell = (id) => `"${FORMULA.test(id) ? "'" : ""}${id.replaceAll('"', '""')}"`;

function save(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  html("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

const FORMS = {
  // Without the byte order mark, Excel reads other scripts as Latin-1.
  csv: (ids) => save("chosen.csv", "text/csv", `\ufeff${["id", ...ids.map(cell)].join("\r\n")}\r\n`),
  json: (ids) => save("chosen.json", "application/json", `${JSON.stringify(ids, null, 2)}\n`),
  async copy(ids) {
    try {
      await navigator.clipboard.writeText(ids.join("\n"));
      notify(`Copied ${counted(ids.length, "id")}.`);
    } catch {
      notify("The browser does not let this page copy. Save the ids as CSV or JSON instead.", "failure");
    }
  },
};

export function offerExport(ids) {
  byId("export").hidden = !ids.length;
  for (const button of byId("export").querySelectorAll("button")) button.onclick = () => FORMS[button.value](ids);
}
