// A model's prose. It gets emphasis, lists, code, tables and links, and nothing that loads or acts.

import DOMPurify from "dompurify";
import { micromark } from "micromark";
import { gfmTable, gfmTableHtml } from "micromark-extension-gfm-table";

const OFF = ["htmlFlow", "htmlText", "labelStartImage", "blockQuote", "codeIndented"];
const OPTIONS = {
  extensions: [gfmTable(), { disable: { null: OFF } }],
  htmlExtensions: [gfmTableHtml()],
  allowDangerousProtocol: true, // Its own list lacks tel:. The narrower one below decides.
};
const ALLOWED = {
  ALLOWED_TAGS: "p br strong em code pre ul ol li a table thead tbody tr th td".split(" "),
  ALLOWED_ATTR: ["href", "start"],
  ADD_URI_SAFE_ATTR: ["start"],
  ALLOWED_URI_REGEXP: /^(https?:\/\/|mailto:|tel:)/i,
  RETURN_DOM_FRAGMENT: true,
};
// Parsing can take time quadratic in the number of marks. Past this, prose is shown as it is.
const MARKS = 1500;
const CITATION =
  /\[([^[\]#\n]{1,200})\.(?:md|markdown|txt|rst|html?|pdf|docx|xlsx|csv)(?:#([^[\]\n]{1,200}))?\]/i;

export function markdown(text) {
  try {
    if (!(text.match(/[-+*_`[\]]|\d[.)]/g)?.length > MARKS)) return formatted(text);
  } catch {
    // A page that requires Trusted Types forbids the way in which micromark reads "&amp;".
  }
  return Object.assign(document.createElement("p"), { textContent: text });
}

function formatted(text) {
  const bold = micromark(text, OPTIONS)
    .replace(/<h\d>/g, "<p><strong>")
    .replace(/<\/h\d>/g, "</strong></p>")
    .replaceAll("<br />\n", "\n");
  const prose = DOMPurify.sanitize(bold, ALLOWED);
  for (const link of prose.querySelectorAll("a")) {
    const target = link.getAttribute("href") && (link.host || link.pathname);
    if (!target) {
      link.replaceWith(...link.childNodes);
      continue;
    }
    if (link.host) Object.assign(link, { target: "_blank", rel: "noopener noreferrer nofollow" });
    else link.search = ""; // Or it could add a hidden recipient, and a body.
    // A link's words may lie about where it leads.
    if (link.username || ![link.getAttribute("href"), target].includes(link.textContent))
      link.after(` (${target})`);
  }
  nameSources(prose);
  for (const wide of prose.querySelectorAll("pre, table")) wide.tabIndex = 0;
  return prose;
}

/** A citation such as [shop/returns_policy.md#refunds] reads "Returns policy, refunds". */
function nameSources(prose) {
  const walker = document.createTreeWalker(prose, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    const found = !node.parentElement?.closest("a, code") && CITATION.exec(node.data);
    if (!found) continue;
    const [whole, path, place = ""] = found;
    const words = [path.split("/").at(-1), place].filter((each) => /\p{L}/u.test(each));
    const cite = Object.assign(document.createElement("cite"), {
      textContent: words.join(", ").replace(/[-_=]+/g, " ") || path,
      title: whole.slice(1, -1),
    });
    const cited = node.splitText(found.index);
    cited.splitText(whole.length);
    cited.replaceWith(cite);
    walker.currentNode = cite.firstChild;
  }
}
